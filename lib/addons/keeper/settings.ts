/** What the construct tells the program. Both import this file, so it must load nothing of cdktf's. */

/** Each chore's settings, by the name under which `lib/keeper/chores/index.ts` lists it. */
export interface ChoreSettings {
  readonly objects: ObjectsSettings;
  readonly joinSecrets: JoinSecretsSettings;
  readonly kubeconfigs: KubeconfigsSettings;
  readonly controllerAccess: ControllerAccessSettings;
}

export type ChoreName = keyof ChoreSettings;

export interface KeeperSettings {
  readonly version: 1;
  readonly clusterName: string;
  readonly admin: AdminFiles;
  /** Where the pod's token for the host's API is mounted. */
  readonly hostTokenFolder: string;
  /** Where readiness is served. */
  readonly listen: { readonly port: number; readonly host?: string };
  readonly chores: Partial<ChoreSettings>;
}

/** The cluster's API, and the paths of an administrator's PEM files. */
export interface AdminFiles {
  readonly server: string;
  readonly ca: string;
  readonly certificate: string;
  readonly key: string;
}

export interface ObjectsSettings {
  /** Holds a JSON list, gzipped and in base64: one operator's CRDs can outgrow a Secret. */
  readonly file: string;
}

export interface SecretLocation {
  readonly name: string;
  readonly secretArn: string;
  readonly region: string;
}

export interface JoinSecretsSettings {
  readonly tokenLifetimeSeconds: number;
  readonly secrets: readonly SecretLocation[];
}

export type KubeconfigsSettings = readonly (SecretLocation & {
  readonly server: string;
  readonly clusterRole: string;
})[];

/** Service accounts in `kube-system`. */
export type ControllerAccessSettings = readonly string[];

/** The Secret on the host in which the keeper keeps controllers' credentials. Terraform never reads it. */
export const CONTROLLER_SECRET = "controller-access";

export function controllerFiles(account: string): { kubeconfig: string; token: string } {
  return { kubeconfig: `${account}.kubeconfig`, token: `${account}.token` };
}

/** The name in Secrets Manager, by which the command finds a cluster. */
export function secretName(cluster: string, kind: "join" | "kubeconfig", name: string): string {
  return `virtual-clusters/${cluster}/${kind}/${name}`;
}

/** The value of a join secret. */
export interface JoinDocument {
  readonly version: 1;
  readonly caCertificate: string;
  readonly token: string;
  readonly expiresAt: string;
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

/** The same for every version of an object. */
export function objectKey(object: ObjectReference): string {
  return [apiGroup(object), object.kind, object.metadata.namespace ?? "default", object.metadata.name].join("/");
}

export function describeObject({ kind, metadata: { namespace, name } }: ObjectReference): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
