import {
  type AutoScalingClient,
  type AutoScalingGroup,
  CompleteLifecycleActionCommand,
} from "@aws-sdk/client-auto-scaling";
import { JOIN_HOOK } from "../../nodes/tags";
import type { ChoreContext } from "../chore";
import { messageOf } from "../failures";
import type { KubeApi } from "../kube-api";
import { nodesByInstance } from "../nodes";

/**
 * Completes the launch hook of each instance that has a node, and gives how many were waiting. A refresh ends old
 * instances only as new ones come into service, so a template that cannot join costs no good node.
 */
export async function admitJoined(
  api: KubeApi,
  autoScaling: AutoScalingClient,
  groups: readonly AutoScalingGroup[],
  log: ChoreContext["log"],
): Promise<number> {
  const waiting = groups.flatMap(({ AutoScalingGroupName, Instances = [] }) =>
    Instances.filter(({ LifecycleState }) => LifecycleState === "Pending:Wait").map(({ InstanceId = "" }) => ({
      AutoScalingGroupName,
      InstanceId,
    })),
  );
  if (waiting.length === 0) return 0;
  const nodes = await nodesByInstance(api);
  for (const action of waiting.filter(({ InstanceId }) => nodes.has(InstanceId))) {
    const input = { ...action, LifecycleHookName: JOIN_HOOK, LifecycleActionResult: "CONTINUE" };
    const outcome = await autoScaling.send(new CompleteLifecycleActionCommand(input)).then(() => "joined", messageOf);
    log(`${action.InstanceId}: ${outcome}`);
  }
  return waiting.length;
}
