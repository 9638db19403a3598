/** The cluster's own pods on the host. */
import type { KubeApi, LiveObject } from "./kube-api";

interface Ending {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
}

export interface ContainerStatus {
  readonly name: string;
  readonly ready: boolean;
  readonly restartCount: number;
  readonly state: { readonly waiting?: { reason?: string; message?: string }; readonly terminated?: Ending };
  readonly lastState?: { readonly terminated?: Ending };
}

export interface HostPod extends LiveObject {
  readonly spec: { readonly nodeName?: string };
  readonly status: {
    readonly phase: string;
    readonly conditions?: readonly { type: string; status: string; message?: string }[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  };
}

const LONGEST_MESSAGE = 400;

/** Without those that are going. */
export async function hostPods(host: KubeApi, namespace: string, labelSelector = ""): Promise<HostPod[]> {
  const pods = await host.list<HostPod>(`/api/v1/namespaces/${namespace}/pods`, { labelSelector });
  return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
}

export function isPodReady({ status }: HostPod): boolean {
  return status.conditions?.some((it) => it.type === "Ready" && it.status === "True") ?? false;
}

/** How a container that is not ready last failed, if it did. */
export function lastFailure({ ready, state, lastState }: ContainerStatus): Ending | undefined {
  const ending = state.terminated ?? lastState?.terminated;
  return !ready && ending?.exitCode ? ending : undefined;
}

/** Why a pod is not ready, as far as the host knows. */
export function troubleOf({ metadata, status }: HostPod): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [], conditions = [] } = status;
  const containers = [...initContainerStatuses, ...containerStatuses];
  const failure = containers.map(lastFailure).find(Boolean);
  if (failure?.reason === "OOMKilled") return `${metadata.name} ran out of memory. Raise controlPlaneMemoryGiB`;
  const cause =
    failure?.message?.trim().split("\n").at(-1) ??
    containers.find(({ state }) => state.waiting?.message)?.state.waiting?.message ??
    conditions.find(({ status: holds, message }) => holds !== "True" && message)?.message;
  return cause && `${metadata.name}: ${cause.slice(0, LONGEST_MESSAGE)}`;
}
