import type { LiveObject } from "../shared/kube-api";

/** How long a kubelet may take to confirm a pod's end, once its grace period is over. */
const CONFIRMATION_MS = 30_000;

export interface Pod extends LiveObject {
  readonly spec: {
    readonly terminationGracePeriodSeconds?: number;
    readonly volumes?: readonly {
      readonly name: string;
      readonly persistentVolumeClaim?: { readonly claimName: string };
      readonly ephemeral?: object;
    }[];
  };
  readonly status: { readonly phase: string };
}

/** The path of a namespaced object of the core group. */
export function corePath(resource: string, { metadata }: LiveObject): string {
  return `/api/v1/namespaces/${metadata.namespace}/${resource}/${metadata.name}`;
}

export function fullName({ metadata }: LiveObject): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

/** Whether a pod should have ended by now, which means that its node is gone or a finalizer holds it. */
export function isOverdue({ metadata: { deletionTimestamp } }: Pod): boolean {
  return deletionTimestamp !== undefined && Date.now() > Date.parse(deletionTimestamp) + CONFIRMATION_MS;
}
