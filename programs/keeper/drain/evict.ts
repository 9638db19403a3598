import { type KubeApi, ApiError } from "../../shared/kube-api";
import { NODES, type Node, readiness } from "../../shared/nodes";
import { type Pod, corePath, fullName, isOverdue } from "../pods";

/** When the drain began. On the node, it outlasts a restart of the keeper. */
const SINCE = "virtual-clusters/draining-since";
/** When its last pod had gone. */
const EMPTY_SINCE = "virtual-clusters/empty-since";
/** Longer than nodes take to report again after the API was away. */
const DEAD_MS = 120_000;
const UNMOUNT_MS = 60_000;

/** Takes a drain one step on. Gives what it still waits for, which is nothing once the node may go. */
export async function drainStep(api: KubeApi, node: Node, timeoutSeconds: number): Promise<string[]> {
  const { name, annotations = {} } = node.metadata;
  const path = `${NODES}/${name}`;
  const now = new Date().toISOString();
  const since = annotations[SINCE] ?? now;
  if (!annotations[SINCE] || !node.spec.unschedulable) {
    const labels = { "node.kubernetes.io/exclude-from-external-load-balancers": "true" };
    await api.merge(path, { metadata: { labels, annotations: { [SINCE]: since } }, spec: { unschedulable: true } });
  }
  // A dead node's pods serve nobody, and a budget that counts them as unhealthy would never let them go.
  const ready = readiness(node);
  const isDead = ready?.status === "Unknown" && age(ready.lastTransitionTime) > DEAD_MS;
  if (isDead || age(since) >= timeoutSeconds * 1000) return [];

  const pods = (await api.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` })).filter(mustLeave);
  const waits: string[] = [];
  for (const pod of pods) waits.push(`${fullName(pod)} ${await evict(api, pod)}`);
  if (waits.length > 0 || !node.status.volumesInUse?.length) return waits;

  // A volume that is not unmounted first is held for six minutes. But a DaemonSet's pod may never let go of one.
  if (!annotations[EMPTY_SINCE]) await api.merge(path, { metadata: { annotations: { [EMPTY_SINCE]: now } } });
  return age(annotations[EMPTY_SINCE] ?? now) < UNMOUNT_MS ? ["volumes are being unmounted"] : [];
}

function age(time: string): number {
  return Date.now() - Date.parse(time);
}

function mustLeave(pod: Pod): boolean {
  // These would only come back, and the pods that are leaving need them to the end.
  const belongsToNode = pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !belongsToNode && !["Succeeded", "Failed"].includes(pod.status.phase) && !isOverdue(pod);
}

async function evict(api: KubeApi, pod: Pod): Promise<string> {
  const { name, namespace, uid, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp) return "is ending";
  // A StatefulSet's next pod has the same name.
  const deleteOptions = { preconditions: { uid } };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace }, deleteOptions };
  try {
    await api.create(`${corePath("pods", pod)}/eviction`, eviction);
    return "is ending";
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return `stays: ${error.message}`;
  }
}
