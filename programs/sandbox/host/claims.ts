import type { KubeObject } from "./client";

export const CLAIMS = "/api/v1/persistentvolumeclaims";
export const VOLUMES = "/api/v1/persistentvolumes";
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";

export interface Claim extends KubeObject {
  readonly spec: {
    readonly volumeName?: string;
    readonly storageClassName?: string;
    readonly accessModes: readonly string[];
    readonly resources: { readonly requests: { readonly storage: string } };
  };
}

export interface PersistentVolume extends KubeObject {
  readonly spec: { readonly persistentVolumeReclaimPolicy: string; readonly csi?: { readonly volumeHandle: string } };
  readonly status?: { readonly phase: string };
}

export function volumeNameFor({ metadata }: Claim): string {
  return `pvc-${metadata.uid}`;
}

/** The node that the scheduler chose for a claim's first pod. */
export function selectedNode({ metadata }: Claim): string | undefined {
  return metadata.annotations?.["volume.kubernetes.io/selected-node"];
}

/** The part of a PersistentVolume's spec that makes it this claim's. */
export function boundTo({ metadata: { namespace, name, uid }, spec }: Claim): object {
  return {
    capacity: spec.resources.requests,
    accessModes: spec.accessModes,
    storageClassName: spec.storageClassName,
    claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid },
  };
}

export function awaitsDeletion({ spec, status }: PersistentVolume): boolean {
  return status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Delete";
}
