/** Kubernetes objects as the keeper is given them, and how it tells them apart. */

/** A Kubernetes object, as in a manifest. */
export interface KubernetesObject {
  /** Its group and version, like `apps/v1`. */
  readonly apiVersion: string;
  /** Its kind, like `Deployment`. */
  readonly kind: string;
  /** What identifies it. */
  readonly metadata: {
    /** Its name, by which the keeper finds it again. */
    readonly name: string;
    /**
     * Its namespace, if its kind has one.
     * @default "default"
     */
    readonly namespace?: string;
    /**
     * Its labels.
     * @default - none
     */
    readonly labels?: Readonly<Record<string, string>>;
    /**
     * Its annotations.
     * @default - none
     */
    readonly annotations?: Readonly<Record<string, string>>;
    /**
     * What must be done before it is deleted.
     * @default - none
     */
    readonly finalizers?: readonly string[];
  };
  readonly [field: string]: unknown;
}

/** Several objects in one, as `kubectl get` prints them. It stands for its items. */
export interface KubernetesList {
  /** `List`, or a kind like `ConfigMapList`. */
  readonly kind: string;
  /** The objects, which may be Lists too. */
  readonly items: readonly (KubernetesObject | KubernetesList)[];
  readonly [field: string]: unknown;
}

/** An object with this annotation set to "true" stays when it is no longer listed. */
export const KEEP_ANNOTATION = "virtual-clusters/keep";

/** A Namespace or CRD with this annotation set to "true" goes when it is no longer listed, whatever is in it. */
export const DELETE_CONTENTS_ANNOTATION = "virtual-clusters/delete-contents";

export interface ObjectReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

export function apiGroup({ apiVersion }: ObjectReference): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

/** Where an object goes, if its kind has namespaces. */
export function namespaceOf({ metadata }: ObjectReference): string {
  return metadata.namespace || "default";
}

/** The same for every version of an object. */
export function objectKey(object: ObjectReference): string {
  return [apiGroup(object), object.kind, namespaceOf(object), object.metadata.name].join("/");
}

export function describeObject({ kind, metadata: { namespace, name } }: ObjectReference): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
