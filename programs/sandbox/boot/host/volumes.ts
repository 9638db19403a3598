import {
  CLAIMS,
  type Claim,
  PROVISIONED_BY,
  type PersistentVolume,
  VOLUMES,
  awaitsDeletion,
  boundTo,
  selectedNode,
  volumeNameFor,
} from "../../host/claims";
import type { KubeClient } from "../../host/client";
import { run } from "../../processes";
import type { Fleet } from "../machine/fleet";
import { reconciler } from "../reconciler";

/** On a host node's disk, so a volume outlives its pods and a reboot. */
const FOLDER = "/var/lib/kubelet/volumes";

/** Plays the EBS CSI driver with local volumes, on the node that the scheduler chose for a claim's first pod. */
export function provisionVolumes(
  client: KubeClient,
  fleet: Fleet,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  async function create(claim: Claim, node: string): Promise<void> {
    const name = volumeNameFor(claim);
    if (await client.exists(`${VOLUMES}/${name}`)) return;
    const classPath = `/apis/storage.k8s.io/v1/storageclasses/${claim.spec.storageClassName}`;
    const storageClass = await client.call<{ provisioner: string; reclaimPolicy: string }>("GET", classPath);
    // Like a new ext4 file system: root's alone, and not empty.
    await run(fleet.get(node).command(["mkdir", "-p", "-m", "700", `${FOLDER}/${name}/lost+found`]));
    const onNode = { key: "kubernetes.io/hostname", operator: "In", values: [node] };
    await client.call("POST", VOLUMES, {
      // With this annotation, the controller manager leaves the deletion of a released volume to us.
      metadata: { name, annotations: { [PROVISIONED_BY]: storageClass.provisioner } },
      spec: {
        ...boundTo(claim),
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        local: { path: `${FOLDER}/${name}` },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
      },
    });
  }

  async function reconcile(): Promise<void> {
    for (const claim of claims()) {
      const node = selectedNode(claim);
      if (node && !claim.spec.volumeName) await create(claim, node);
    }
    for (const { metadata } of volumes().filter(awaitsDeletion))
      if (!metadata.deletionTimestamp) await client.call("DELETE", `${VOLUMES}/${metadata.name}`);
  }

  const changed = reconciler(reconcile, report, signal);
  const claims = client.watch<Claim>(CLAIMS, signal, changed);
  const volumes = client.watch<PersistentVolume>(VOLUMES, signal, changed);
}
