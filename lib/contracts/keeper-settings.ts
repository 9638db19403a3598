/** What the keeper's commands are told. */

/** Each chore's settings, by the name under which `programs/keeper/chores/index.ts` lists it. */
export interface ChoreSettings {
  readonly objects: ObjectsSettings;
  readonly joinSecrets: JoinSecretsSettings;
  readonly kubeconfigs: KubeconfigsSettings;
  readonly controllerAccess: ControllerAccessSettings;
  readonly issuer: IssuerSettings;
  readonly drain: DrainSettings;
  readonly volumeTags: NodeAccount;
  readonly resume: object;
  readonly status: object;
  readonly rollout: object;
  readonly backups: { readonly intervalMinutes: number };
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
  /** Made if they are missing, and never deleted. */
  readonly namespaces: readonly string[];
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

/** Where the cluster's nodes, load balancers and volumes are. */
export interface NodeAccount {
  readonly region: string;
  /** The way into another account. Its owner makes the role after the cluster, and may remove it before. */
  readonly roleArn?: string;
}

export interface DrainSettings extends NodeAccount {
  readonly timeoutSeconds: number;
}

export interface TeardownSettings extends NodeAccount {
  readonly clusterName: string;
  readonly admin: AdminFiles;
  /** A file that is there unless the cluster is being destroyed. */
  readonly inServiceFile: string;
  readonly timeoutSeconds: number;
}

export interface RolloutWaitSettings extends Pick<KeeperSettings, "clusterName" | "hostTokenFolder"> {
  readonly revision: string;
}

/** The ConfigMap on the host in which the keeper tells a deploy how it went. */
export const ROLLOUT_CONFIG_MAP = "keeper-verdict";

/** The ConfigMap on the host that Terraform deletes first in a destroy, and at no other time. */
export const IN_SERVICE_CONFIG_MAP = "in-service";

export interface IssuerSettings {
  readonly url: string;
  readonly bucket: string;
  readonly region: string;
}

/** The issuer's documents, by their place in its bucket and under its URL. */
export const ISSUER_DOCUMENTS = { discovery: ".well-known/openid-configuration", keys: "openid/v1/jwks" };
