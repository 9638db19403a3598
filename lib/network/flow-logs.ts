import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { FlowLog } from "@cdktf/provider-aws/lib/flow-log";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { refuse } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { AwsEnvironment } from "../core/stack";
import { Role, trustService } from "../identity/role";
import type { NetworkProps } from "./props";
import type { INetwork } from "./types";

const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** Sends a VPC's flow logs to a CloudWatch log group of their own. */
export class FlowLogs extends Construct {
  public readonly logGroup: CloudwatchLogGroup;

  constructor(scope: Construct, id: string, network: INetwork, options: NonNullable<NetworkProps["flowLogs"]>) {
    super(scope, id);
    const { region, vpcId } = network;
    const { traffic = "ALL", retentionDays = 365 } = options;
    refuse(this, [
      !Token.isUnresolved(retentionDays) &&
        !RETENTION_DAYS.includes(retentionDays) &&
        `retentionDays is ${retentionDays}. CloudWatch Logs offers ${RETENTION_DAYS.join(", ")}.`,
    ]);

    this.logGroup = new CloudwatchLogGroup(this, "logs", {
      region,
      name: uniqueName(this, NAME_LIMITS.kubernetes),
      retentionInDays: retentionDays,
    });
    const role = new Role(this, "role", {
      region,
      trust: [
        {
          ...trustService(this, "vpc-flow-logs"),
          conditions: { StringEquals: { "aws:SourceAccount": AwsEnvironment.of(this).account } },
        },
      ],
    });
    // Without CreateLogGroup, a late delivery cannot bring back a group that was destroyed.
    role.addToPolicy({
      actions: ["logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogStreams"],
      resources: [`${this.logGroup.arn}:*`],
    });
    role.addToPolicy({ actions: ["logs:DescribeLogGroups"], resources: ["*"] });
    new FlowLog(this, "flow-log", {
      region,
      vpcId,
      trafficType: traffic,
      logDestination: this.logGroup.arn,
      iamRoleArn: role.roleArn,
      dependsOn: [role.policy],
    });
  }
}
