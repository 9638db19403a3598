import { CreateTagsCommand, type EC2Client, type Volume, paginateDescribeVolumes } from "@aws-sdk/client-ec2";
import { VOLUME_TAGS, ownerTag } from "../../../lib/contracts/tags";
import { allPages, tagFilter, tagOf } from "../aws";
import { forEvery } from "../failures";
import type { KubeApi, LiveObject } from "../kube-api";

const LONGEST_TAG = 256;

export interface PersistentVolume extends LiveObject {
  readonly spec: {
    readonly persistentVolumeReclaimPolicy: string;
    readonly claimRef?: { readonly namespace: string; readonly name: string };
    readonly csi?: { readonly volumeHandle: string };
  };
}

/** The tags that each volume should have, by its id. */
type Records = Map<string, Record<string, string>>;

export function listPersistentVolumes(api: KubeApi): Promise<PersistentVolume[]> {
  return api.list("/api/v1/persistentvolumes");
}

export function recordsOf(volumes: readonly PersistentVolume[]): Records {
  const records: Records = new Map();
  for (const { csi, claimRef, persistentVolumeReclaimPolicy: policy } of volumes.map(({ spec }) => spec)) {
    // Two PersistentVolumes may name one volume, and then the one that keeps it wins.
    if (!csi || records.get(csi.volumeHandle)?.[VOLUME_TAGS.reclaim] === "Retain") continue;
    const claim = claimRef && { [VOLUME_TAGS.claim]: `${claimRef.namespace}/${claimRef.name}`.slice(0, LONGEST_TAG) };
    records.set(csi.volumeHandle, { [VOLUME_TAGS.reclaim]: policy, ...claim });
  }
  return records;
}

/** The volumes that the cluster's EBS driver made. Nodes' own disks have the cluster's tag too, but not the driver's. */
export async function clusterVolumes(client: EC2Client, clusterName: string): Promise<Volume[]> {
  const pages = paginateDescribeVolumes({ client }, { Filters: [tagFilter(ownerTag(clusterName), "owned")] });
  const volumes = await allPages(pages, (page) => page.Volumes);
  return volumes.filter((it) => tagOf(it, "CSIVolumeName") && it.State !== "deleting" && it.State !== "deleted");
}

export async function recordPolicies(ec2: EC2Client, clusterName: string, records: Records): Promise<void> {
  await forEvery(await clusterVolumes(ec2, clusterName), async (volume) => {
    const id = volume.VolumeId ?? "";
    // The driver deletes a volume before its PersistentVolume. So one that has outlived it was meant to be kept.
    const orphan = tagOf(volume, VOLUME_TAGS.reclaim) ? { [VOLUME_TAGS.reclaim]: "Retain" } : {};
    const changed = Object.entries(records.get(id) ?? orphan).filter(([key, value]) => tagOf(volume, key) !== value);
    const Tags = changed.map(([Key, Value]) => ({ Key, Value }));
    if (Tags.length > 0) await ec2.send(new CreateTagsCommand({ Resources: [id], Tags }));
  });
}
