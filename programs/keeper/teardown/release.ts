import { forEvery } from "../../shared/failures";
import type { KubeApi, LiveObject } from "../../shared/kube-api";
import type { PersistentVolume } from "../../shared/teardown/volumes";
import { type Pod, corePath, fullName, isOverdue } from "../pods";

const LONGEST_GRACE_SECONDS = 30;

interface Claim extends LiveObject {
  readonly spec: { readonly volumeName?: string };
}

/**
 * Deletes the objects behind which controllers keep load balancers and `Delete`-policy volumes, and gives those that
 * are still there. Each stays until its controller has deleted the real thing.
 */
export async function release(api: KubeApi, volumes: readonly PersistentVolume[]): Promise<string[]> {
  const remove = (resource: string, objects: readonly LiveObject[]): Promise<void> =>
    forEvery(objects, async (it) => it.metadata.deletionTimestamp ?? api.delete(corePath(resource, it)));

  const services = await api.list("/api/v1/services", { fieldSelector: "spec.type=LoadBalancer" });
  await remove("services", services);

  const doomed = volumes.filter(
    ({ spec }) => spec.persistentVolumeReclaimPolicy === "Delete" && spec.csi && spec.claimRef,
  );
  // A claim that is not bound yet could still get a volume.
  const claims = (await api.list<Claim>("/api/v1/persistentvolumeclaims")).filter(
    ({ spec }) => !spec.volumeName || doomed.some(({ metadata }) => metadata.name === spec.volumeName),
  );
  const claimNames = new Set(claims.map(fullName));
  const pods = claims.length > 0 ? await api.list<Pod>("/api/v1/pods") : [];
  await forEvery(
    pods.filter((pod) => claimsOf(pod).some((claim) => claimNames.has(claim))),
    (pod) => endPod(api, pod),
  );
  await remove("persistentvolumeclaims", claims);

  return [
    ...services.map((it) => `Service ${fullName(it)}`),
    ...claims.map((it) => `PersistentVolumeClaim ${fullName(it)}`),
    ...doomed.map((it) => `PersistentVolume ${fullName(it)}`),
  ];
}

function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim === undefined ? [] : `${metadata.namespace}/${claim}`;
  });
}

async function endPod(api: KubeApi, pod: Pod): Promise<void> {
  if (pod.metadata.deletionTimestamp && !isOverdue(pod)) return;
  const grace = Math.min(pod.spec.terminationGracePeriodSeconds ?? Infinity, LONGEST_GRACE_SECONDS);
  await api.delete(corePath("pods", pod), { gracePeriodSeconds: isOverdue(pod) ? 0 : grace });
}
