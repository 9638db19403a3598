/** Has a group replace an instance whose node has gone silent. EC2's own checks pass a machine whose kubelet hangs. */
import { AutoScalingClient, TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { ExcusedError, messageOf } from "../../shared/failures";
import { KubeApi } from "../../shared/kube-api";
import { orIfClosed } from "../../shared/node-account";
import { clusterGroups, isSilent, nodesByInstance } from "../../shared/nodes";
import type { Chore } from "../chore";

export const deadNodes: Chore<ChoreSettings["deadNodes"]> = (settings, { api, aws, clusterName, log }) => {
  const autoScaling = aws(AutoScalingClient);
  const endpoint = new KubeApi(() => ({ ...api.connection(), server: settings.endpointUrl })).impatient;
  /** Since when the keeper has seen each instance silent while the control plane was sound. */
  let silentSince = new Map<string, number>();
  /** An allow-list or a private name may keep the keeper out for good, which tells nothing. */
  let endpointHasAnswered = false;

  return async () => {
    // A round that fails starts every count again.
    const before = silentSince;
    silentSince = new Map();
    const groups = await clusterGroups(autoScaling, clusterName).catch(orIfClosed([]));
    const instances = groups.flatMap(({ Instances = [] }) => Instances);
    const seconds = Math.min(30, settings.afterSeconds / 5);
    if (instances.length === 0) return seconds;
    const nodes = await nodesByInstance(api);
    const answers = await endpoint.text("GET", "/readyz").then(Boolean, () => false);
    endpointHasAnswered ||= answers;

    const serving = instances.flatMap((it) => (it.LifecycleState === "InService" && it.InstanceId) || []);
    // A kubelet registers only when it starts, so an instance whose Node was deleted is lost too.
    const silent = serving.filter((id) => !nodes.has(id) || isSilent(nodes.get(id)!));
    const isControlPlanesFault = (endpointHasAnswered && !answers) || silent.length > Math.max(1, serving.length / 2);
    if (isControlPlanesFault) return seconds;
    silentSince = new Map(silent.map((id) => [id, before.get(id) ?? Date.now()]));

    const InstanceId = silent.find((id) => Date.now() - silentSince.get(id)! >= settings.afterSeconds * 1000);
    // One at a time: the next waits until this one's successor has joined.
    if (InstanceId === undefined || serving.length < instances.length) return seconds;
    const command = new TerminateInstanceInAutoScalingGroupCommand({
      InstanceId,
      ShouldDecrementDesiredCapacity: false,
    });
    await autoScaling.send(command).catch((error: unknown) => {
      // In a team's account, the role is the team's to bring up to date.
      throw new ExcusedError(`${InstanceId} is dead, and cannot be replaced: ${messageOf(error)}`);
    });
    log(`${InstanceId} was silent for ${settings.afterSeconds} s, and is being replaced`);
    silentSince.clear();
    return seconds;
  };
};
