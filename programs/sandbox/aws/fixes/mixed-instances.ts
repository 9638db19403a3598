import { accountOf } from "../calls";
import { type Handler, withParams } from "../handler";

/** moto drops a group's mixed instances policy on any update that does not repeat it. */
export function keepMixedInstances(): Handler {
  const policies = new Map<string, [string, string][]>();
  return async (request, next) => {
    const { action, params, region } = request;
    if (action !== "CreateAutoScalingGroup" && action !== "UpdateAutoScalingGroup") return next(request);
    const group = `${await accountOf(request, next)}/${region}/${params.get("AutoScalingGroupName")}`;
    const given = [...params].filter(([key]) => /^(MixedInstancesPolicy|LaunchTemplate|LaunchConfiguration)/.test(key));
    if (given.length === 0) return next(withParams(request, [...params, ...(policies.get(group) ?? [])]));
    policies.set(group, given);
    return next(request);
  };
}
