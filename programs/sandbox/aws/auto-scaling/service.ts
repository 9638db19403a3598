import type { ApiPlacement } from "../../runtime";
import { accountOf, element, query } from "../calls";
import { type AwsRequest, type AwsResponse, type Handler, type Next, withParams } from "../handler";
import { failure, result, tags } from "../xml";
import { Group } from "./group";
import { Holds } from "./holds";
import { Refresh } from "./refresh";

/**
 * moto has no instance refresh, and stores lifecycle hooks without running them. Here they hold the instances that a
 * refresh launches or ends, and any that a caller ends by name. Where instances boot, and so can join, they also hold
 * those that Terraform's bounds launch. Any other change of capacity takes effect at once.
 */
export function autoScaling({ instancesBoot }: Pick<ApiPlacement, "instancesBoot">): Handler {
  const holds = new Holds();
  /** By group, the newest first. */
  const refreshes = new Map<string, Refresh[]>();

  async function refreshCall(request: AwsRequest, next: Next): Promise<AwsResponse> {
    const name = request.params.get("AutoScalingGroupName") ?? "";
    const key = `${await accountOf(request, next)}/${request.region}/${name}`;
    const all = refreshes.get(key) ?? [];
    await all[0]?.forgetGone();
    const active = all.find(({ status }) => status === "InProgress" || status === "Cancelling");
    if (request.action === "DescribeInstanceRefreshes") {
      const members = all.map(({ id, status }) =>
        tags({ member: tags({ InstanceRefreshId: id, AutoScalingGroupName: name, Status: status }) }),
      );
      return result(request, tags({ InstanceRefreshes: members.join("") }));
    }
    if (request.action === "CancelInstanceRefresh") {
      if (!active) return failure("ActiveInstanceRefreshNotFound", `No refresh of ${name} is in progress.`);
      // Where no instance boots, no keeper need run, and a deploy would wait for the hook to time out.
      active.cancel({ awaitHook: instancesBoot ?? false });
      return result(request, tags({ InstanceRefreshId: active.id }));
    }
    if (active) return failure("InstanceRefreshInProgress", `A refresh of ${name} is in progress.`);
    const refresh = new Refresh(new Group(name, request, next), holds);
    refreshes.set(key, [refresh, ...all]);
    return result(request, tags({ InstanceRefreshId: refresh.id }));
  }

  function hookCall(request: AwsRequest): AwsResponse {
    const { action, params } = request;
    const id = params.get("InstanceId") ?? "";
    const hold = holds.find(id, params.get("LifecycleHookName") ?? "");
    if (!hold) return failure("ValidationError", `No active Lifecycle Action found with instance ID ${id}`);
    if (action === "CompleteLifecycleAction") hold.complete(params.get("LifecycleActionResult") ?? "");
    else hold.timer.refresh();
    return result(request, "");
  }

  async function terminate(request: AwsRequest, next: Next): Promise<AwsResponse> {
    const id = request.params.get("InstanceId") ?? "";
    const values = { "InstanceIds.member.1": id };
    const found = await query(next, request, "autoscaling", "DescribeAutoScalingInstances", values);
    const group = new Group(element(found, "AutoScalingGroupName"), request, next);
    if (!group.name || !(await group.hook("TERMINATING"))) return next(request);
    const decrement = request.params.get("ShouldDecrementDesiredCapacity") === "true";
    const { released } = await holds.begin(group, id, "TERMINATING");
    // It fails only if the group or the sandbox has gone meanwhile.
    released.then(() => group.terminate(id, decrement)).catch(() => undefined);
    return result(request, tags({ Activity: tags({ AutoScalingGroupName: group.name, StatusCode: "InProgress" }) }));
  }

  async function update(request: AwsRequest, next: Next): Promise<AwsResponse> {
    const group = new Group(request.params.get("AutoScalingGroupName") ?? "", request, next);
    const before = await group.instanceIds();
    const response = await next(request);
    for (const id of (await group.instanceIds()).filter((it) => !before.includes(it))) {
      const { released } = await holds.begin(group, id, "LAUNCHING");
      released
        .then((outcome) => (outcome === "ABANDON" ? group.terminate(id, false) : undefined))
        .catch(() => undefined);
    }
    return response;
  }

  /** A group notices that a new instance has ended only once its hook lets go. moto would replace it at once. */
  function stopIfHeld(request: AwsRequest): AwsRequest {
    const ids = [...request.params].filter(([key]) => key.startsWith("InstanceId.")).map(([, id]) => id);
    if (!ids.every((id) => holds.find(id)?.state === "Pending:Wait")) return request;
    const params = new URLSearchParams(request.params);
    params.set("Action", "StopInstances");
    return withParams({ ...request, action: "StopInstances" }, params);
  }

  return async (request, next) => {
    if (request.action === "TerminateInstances") return next(stopIfHeld(request));
    if (request.service !== "autoscaling") return next(request);
    const { action } = request;
    if (action.includes("InstanceRefresh")) return refreshCall(request, next);
    if (action.includes("LifecycleAction")) return hookCall(request);
    if (action === "TerminateInstanceInAutoScalingGroup") return terminate(request, next);
    if (action === "UpdateAutoScalingGroup" && instancesBoot) return update(request, next);
    const response = await next(request);
    return action.startsWith("DescribeAutoScaling")
      ? { ...response, body: withoutSurge(holds.mark(String(response.body))) }
      : response;
  };
}

/** A refresh launches above the maximum with no change to the desired capacity, which ours must raise in moto. */
function withoutSurge(xml: string): string {
  return xml.replace(
    /(<MaxSize>(\d+)<\/MaxSize>\s*<DesiredCapacity>)(\d+)/g,
    (_, start: string, max: string, desired: string) => start + Math.min(Number(max), Number(desired)),
  );
}
