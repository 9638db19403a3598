/** Kubernetes objects as the keeper is given them, and how it tells them apart. */

/** A Kubernetes object, as in a manifest. */
export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly [field: string]: unknown;
}

/** An object with this annotation set to "true" stays when it is no longer listed. */
export const KEEP_ANNOTATION = "virtual-clusters/keep";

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
