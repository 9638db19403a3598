import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeInstanceRefreshesCommand,
  type Instance,
} from "@aws-sdk/client-auto-scaling";
import { REFRESH } from "../../../lib/contracts/node-pools";
import { messageOf } from "../../shared/failures";
import { versionsBehind } from "../../shared/nodes";
import type { Cluster } from "../cluster";
import type { Finding } from "../../shared/finding";

/** Terraform starts a refresh only with a change, so nothing else shows that one failed or never began. */
export async function outdatedInstances(cluster: Cluster, pool: string, group: AutoScalingGroup): Promise<Finding[]> {
  const { AutoScalingGroupName: name, Instances = [] } = group;
  const instanceIds = Instances.filter((it) => it.LifecycleState === "InService" && isOutdated(group, it)).map(
    ({ InstanceId }) => InstanceId,
  );
  if (instanceIds.length === 0) return [];
  const finding = (state: Finding["state"], outlook: string): Finding[] => {
    const summary = `${instanceIds.length} of ${Instances.length} instances are outdated; ${outlook}`;
    return [{ subject: `group ${name}`, state, summary, pool, instanceIds }];
  };

  const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName: name, MaxRecords: 1 });
  try {
    const {
      Status,
      StatusReason,
      PercentageComplete = 0,
    } = (await cluster.aws(AutoScalingClient).send(command)).InstanceRefreshes?.[0] ?? {};
    if (Status === "Pending" || Status === "InProgress") {
      return finding(
        "ok",
        [`a refresh is replacing them, and is ${PercentageComplete}% done`, StatusReason].filter(Boolean).join(": "),
      );
    }
    const last = Status ? ` (the last: ${[Status, StatusReason].filter(Boolean).join(", ")})` : "";
    const preferences = Object.entries(REFRESH).map(
      ([key, value]) => `${key[0]?.toUpperCase()}${key.slice(1)}=${value}`,
    );
    const start = `aws autoscaling start-instance-refresh --region ${cluster.region} --auto-scaling-group-name ${name} --preferences ${preferences.join()}`;
    return finding("problem", `no refresh is replacing them${last}. Start one: ${start}`);
  } catch (error) {
    return finding("unknown", messageOf(error));
  }
}

function isOutdated(group: AutoScalingGroup, instance: Instance): boolean {
  const types = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.flatMap((it) => it.InstanceType ?? []) ?? [];
  return versionsBehind(group, instance) !== 0 || (types.length > 0 && !types.includes(instance.InstanceType ?? ""));
}
