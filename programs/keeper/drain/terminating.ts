import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { type EC2Client, paginateDescribeSpotInstanceRequests } from "@aws-sdk/client-ec2";
import { allPages } from "../../shared/aws";

export interface TerminatingInstance {
  readonly instanceId: string;
  /** The group whose hook holds the instance. Nothing holds one that has had a spot notice. */
  readonly heldBy?: string;
}

/** The instances that their groups are removing, or that EC2 is about to take back. */
export function terminatingInstances(
  groups: readonly AutoScalingGroup[],
  noticed: readonly string[],
): TerminatingInstance[] {
  return groups.flatMap(({ AutoScalingGroupName, Instances = [] }) =>
    Instances.flatMap(({ InstanceId: instanceId = "", LifecycleState }): TerminatingInstance[] => {
      if (LifecycleState === "Terminating:Wait") return [{ instanceId, heldBy: AutoScalingGroupName }];
      return noticed.includes(instanceId) ? [{ instanceId }] : [];
    }),
  );
}

function hasSpot({ MixedInstancesPolicy, Instances }: AutoScalingGroup): boolean {
  const onDemand = MixedInstancesPolicy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100;
  return onDemand < 100 && Boolean(Instances?.length);
}

/** A group runs its hook only once a replacement is up, which the two minutes of a notice may not allow. */
export async function spotNotices(client: EC2Client, groups: readonly AutoScalingGroup[]): Promise<string[]> {
  if (!groups.some(hasSpot)) return [];
  const Filters = [{ Name: "status-code", Values: ["marked-for-termination"] }];
  const pages = paginateDescribeSpotInstanceRequests({ client }, { Filters });
  return (await allPages(pages, (page) => page.SpotInstanceRequests)).flatMap(({ InstanceId }) => InstanceId ?? []);
}
