/**
 * Answers the pools' lifecycle hooks: moves the pods off each node that is about to go before its group may end it,
 * and lets a new instance into service once it has joined, or ends one that will not.
 */
import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  RecordLifecycleActionHeartbeatCommand,
} from "@aws-sdk/client-auto-scaling";
import { EC2Client } from "@aws-sdk/client-ec2";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { DRAIN_HOOK } from "../../../lib/contracts/node-pools";
import { messageOf } from "../../shared/failures";
import { finding } from "../../shared/finding";
import { orIfClosed } from "../../shared/node-account";
import { NODES, type Node, clusterGroups, nodesByInstance } from "../../shared/nodes";
import { isClosed } from "../../shared/teardown/admission";
import type { Chore } from "../chore";
import { answerJoinHooks } from "../drain/admit";
import { drainStep } from "../drain/evict";
import { type TerminatingInstance, spotNotices, terminatingInstances } from "../drain/terminating";

const HEARTBEAT_MS = 60_000;

interface Progress {
  waits: string;
  heartbeatAt: number;
}

export const drain: Chore<ChoreSettings["drain"]> = (settings, { api, aws, clusterName, log, report }) => {
  const autoScaling = aws(AutoScalingClient);
  const ec2 = aws(EC2Client);
  const draining = new Map<string, Progress>();

  async function advance(
    { instanceId, heldBy }: TerminatingInstance,
    node: Node | undefined,
    progress: Progress,
  ): Promise<string> {
    const waits = node ? await drainStep(api, node, settings.timeoutSeconds) : [];
    if (heldBy === undefined) return waits.join("; ") || "EC2 to take it back";
    const action = { AutoScalingGroupName: heldBy, LifecycleHookName: DRAIN_HOOK, InstanceId: instanceId };
    if (waits.length === 0) {
      // Without a cloud controller nothing else would. A kubelet registers only when it starts.
      if (node) await api.delete(`${NODES}/${node.metadata.name}`);
      await autoScaling.send(new CompleteLifecycleActionCommand({ ...action, LifecycleActionResult: "CONTINUE" }));
    } else if (Date.now() - progress.heartbeatAt > HEARTBEAT_MS) {
      await autoScaling.send(new RecordLifecycleActionHeartbeatCommand(action));
      progress.heartbeatAt = Date.now();
    }
    return waits.join("; ");
  }

  return async () => {
    const groups = await clusterGroups(autoScaling, clusterName).catch(orIfClosed([]));
    const notices = spotNotices(ec2, groups);
    const leaving = terminatingInstances(groups, await notices.catch(() => []));
    // With no API there are no heartbeats either, so the hook's own timeout lets a dead cluster's instances go.
    // In a destroy, pods have nowhere to move to.
    const nodes = leaving.length === 0 || (await isClosed(api)) ? undefined : await nodesByInstance(api);
    for (const id of draining.keys()) if (!leaving.some(({ instanceId }) => instanceId === id)) draining.delete(id);
    for (const instance of leaving) {
      const { instanceId } = instance;
      const progress = draining.get(instanceId) ?? { waits: "its turn", heartbeatAt: 0 };
      draining.set(instanceId, progress);
      // One node's trouble stops neither the others nor a deploy.
      const waits = await advance(instance, nodes?.get(instanceId), progress).catch(messageOf);
      if (waits !== progress.waits) log(waits ? `${instanceId} waits for: ${waits}` : `released ${instanceId}`);
      progress.waits = waits;
    }
    const joining = await answerJoinHooks({ api, log }, { autoScaling, ec2 }, groups);
    report([...draining].map(([id, { waits }]) => finding(`drain ${id}`, [], waits ? `waits for: ${waits}` : "done")));
    // A failure to read them counts only now, with the hooks answered.
    await notices;
    // Every cluster of an account shares its rate limit.
    return leaving.length + joining > 0 ? 3 : 10;
  };
};
