import type { KubeClient, KubeObject } from "../../host/client";
import { run } from "../../processes";
import type { Fleet } from "../machine/fleet";
import { reconciler } from "../reconciler";
import { informer } from "./informer";

/** On a host node's disk, so a volume outlives its pods and a reboot. */
const FOLDER = "/var/lib/kubelet/volumes";

interface Claim extends KubeObject {
  readonly spec: {
    readonly volumeName?: string;
    readonly storageClassName?: string;
    readonly accessModes: readonly string[];
    readonly resources: { readonly requests: object };
  };
}

interface Volume extends KubeObject {
  readonly spec: { readonly persistentVolumeReclaimPolicy: string };
  readonly status?: { readonly phase: string };
}

/** Plays the EBS CSI driver with local volumes, on the node that the scheduler chose for a claim's first pod. */
export function provisionVolumes(
  client: KubeClient,
  fleet: Fleet,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  async function create({ metadata, spec }: Claim, node: string): Promise<void> {
    const name = `pvc-${metadata.uid}`;
    if (await client.exists(`/api/v1/persistentvolumes/${name}`)) return;
    const classPath = `/apis/storage.k8s.io/v1/storageclasses/${spec.storageClassName}`;
    const storageClass = await client.call<{ provisioner: string; reclaimPolicy: string }>("GET", classPath);
    // Like a new ext4 file system: root's alone, and not empty.
    await run(fleet.get(node).command(["mkdir", "-p", "-m", "700", `${FOLDER}/${name}/lost+found`]));
    const onNode = { key: "kubernetes.io/hostname", operator: "In", values: [node] };
    await client.call("POST", "/api/v1/persistentvolumes", {
      // With this annotation, the controller manager leaves the deletion of a released volume to us.
      metadata: { name, annotations: { "pv.kubernetes.io/provisioned-by": storageClass.provisioner } },
      spec: {
        capacity: spec.resources.requests,
        accessModes: spec.accessModes,
        storageClassName: spec.storageClassName,
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
        local: { path: `${FOLDER}/${name}` },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
      },
    });
  }

  async function reconcile(): Promise<void> {
    for (const claim of claims()) {
      const node = claim.metadata.annotations?.["volume.kubernetes.io/selected-node"];
      if (node && !claim.spec.volumeName) await create(claim, node);
    }
    for (const { metadata, spec, status } of volumes())
      if (
        status?.phase === "Released" &&
        spec.persistentVolumeReclaimPolicy === "Delete" &&
        !metadata.deletionTimestamp
      )
        await client.call("DELETE", `/api/v1/persistentvolumes/${metadata.name}`);
  }

  const changed = reconciler(reconcile, report, signal);
  const claims = informer<Claim>(client, "/api/v1/persistentvolumeclaims", signal, changed);
  const volumes = informer<Volume>(client, "/api/v1/persistentvolumes", signal, changed);
}
