import { DataAwsAutoscalingGroup } from "@cdktf/provider-aws/lib/data-aws-autoscaling-group";
import { DataAwsAutoscalingGroups } from "@cdktf/provider-aws/lib/data-aws-autoscaling-groups";
import type { Construct } from "constructs";
import { numberExpr } from "../core/terraform";
import type { GroupPlan } from "./group-plan";

/**
 * After a change of the minimum, the provider waits for exactly the desired capacity that it last saw, although AWS
 * has cut that down to a lower maximum. So it is told the maximum then. Otherwise the autoscaler has the say.
 */
export function desiredCapacity(
  scope: Construct,
  { key, minSize, maxSize }: GroupPlan,
  { name, region }: { readonly name: string; readonly region: string },
): number {
  if (minSize === maxSize) return maxSize;
  const found = new DataAwsAutoscalingGroups(scope, `found-${key}`, { region, names: [name] });
  const count = numberExpr`length(${found.fqn}.arns)`;
  const deployed = new DataAwsAutoscalingGroup(scope, `deployed-${key}`, { region, name, count });
  return numberExpr`anytrue([for it in ${deployed.fqn} : it.desired_capacity > ${maxSize}]) ? ${maxSize} : null`;
}
