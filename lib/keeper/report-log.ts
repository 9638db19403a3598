import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { CloudwatchLogMetricFilter } from "@cdktf/provider-aws/lib/cloudwatch-log-metric-filter";
import { CloudwatchLogStream } from "@cdktf/provider-aws/lib/cloudwatch-log-stream";
import {
  CloudwatchMetricAlarm,
  type CloudwatchMetricAlarmConfig,
} from "@cdktf/provider-aws/lib/cloudwatch-metric-alarm";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { ALARM_MINUTES, reportLog } from "../contracts/keeper-settings";
import { CLUSTER_TAG } from "../contracts/tags";
import { hasToken, planCheck, refuse } from "../core/errors";
import { expr } from "../core/terraform";
import type { IGrantable } from "../identity/policy";

const RETENTION_DAYS = 14;

/** Where the keeper reports, outside both the cluster and its host, and the alarms that watch what it says. */
export class ReportLog extends Construct {
  private readonly stream: CloudwatchLogStream;

  constructor(
    scope: Construct,
    id: string,
    private readonly clusterName: string,
    private readonly region: string,
  ) {
    super(scope, id);
    const { logGroupName, logStreamName } = reportLog(clusterName);
    const tags = { [CLUSTER_TAG]: clusterName };
    const group = new CloudwatchLogGroup(this, "group", {
      region,
      name: logGroupName,
      retentionInDays: RETENTION_DAYS,
      tags,
    });
    this.stream = new CloudwatchLogStream(this, "stream", { region, name: logStreamName, logGroupName: group.name });
  }

  public grant(grantee: IGrantable, action: "logs:GetLogEvents" | "logs:PutLogEvents"): void {
    grantee.addToPolicy({ actions: [action], resources: [this.stream.arn] });
  }

  /** The alarms come after the keeper and go before it, so that neither a deploy nor a destroy sets them off. */
  public addAlarms(topicArn: string, keeper: ITerraformDependable): void {
    const { clusterName, region } = this;
    const elsewhere = `alarms.topicArn is ${topicArn}, and alarms reach only a topic in their own region. Give one in ${region}.`;
    const isLiteral = !hasToken([topicArn, region]);
    refuse(this, [isLiteral && topicArn.split(":")[3] !== region && elsewhere]);
    const metric = { namespace: `VirtualClusters/${clusterName}`, name: "Problems" };
    const filter = new CloudwatchLogMetricFilter(this, "problems", {
      region,
      name: "problems",
      logGroupName: this.stream.logGroupName,
      pattern: "{ $.problems >= 0 }",
      metricTransformation: { ...metric, value: "$.problems" },
      lifecycle: isLiteral
        ? undefined
        : { precondition: [planCheck(this, expr`try(split(":", ${topicArn})[3], "") == ${region}`, elsewhere)] },
    });
    const alarm = (name: keyof typeof ALARM_MINUTES, meaning: string, test: AlarmTest): CloudwatchMetricAlarm =>
      new CloudwatchMetricAlarm(this, `${name}-alarm`, {
        ...test,
        region,
        alarmName: `${clusterName}-${name}`,
        alarmDescription: `${meaning} For the cause and the next step, run: virtual-clusters status ${clusterName}`,
        namespace: metric.namespace,
        metricName: metric.name,
        period: 60,
        evaluationPeriods: ALARM_MINUTES[name],
        threshold: 1,
        alarmActions: [topicArn],
        okActions: [topicArn],
        tags: { [CLUSTER_TAG]: clusterName },
        dependsOn: [filter, keeper],
      });
    alarm("problem", "A check keeps failing.", {
      statistic: "Maximum",
      comparisonOperator: "GreaterThanOrEqualToThreshold",
      treatMissingData: "ignore",
    });
    alarm("silence", "The keeper does not report.", {
      statistic: "SampleCount",
      comparisonOperator: "LessThanThreshold",
      treatMissingData: "breaching",
    });
  }
}

type AlarmTest = Pick<CloudwatchMetricAlarmConfig, "statistic" | "comparisonOperator" | "treatMissingData">;
