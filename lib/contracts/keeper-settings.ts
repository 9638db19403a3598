/** What the keeper's commands are told. */
import type { EtcdAccess } from "./etcd";

/** Each chore's settings, by the name under which `programs/keeper/chores/index.ts` lists it. */
export interface ChoreSettings {
  readonly objects: ObjectsSettings;
  readonly joinSecrets: JoinSecretsSettings;
  readonly kubeconfigs: KubeconfigsSettings;
  readonly controllerAccess: ControllerAccessSettings;
  readonly issuer: IssuerSettings;
  readonly drain: { readonly timeoutSeconds: number };
  readonly deadNodes: { readonly afterSeconds: number; readonly endpointUrl: string };
  readonly kubeletCertificates: KubeletCertificatesSettings;
  readonly volumeTags: object;
  readonly tags: { readonly hostRegion: string; readonly hostGroupId: string };
  readonly loadBalancers: object;
  readonly resume: object;
  readonly etcdMembers: EtcdAccess & { readonly count: number; readonly storageGiB: number };
  readonly etcdSpace: EtcdAccess & { readonly quotaBytes: number };
  readonly webhooks: object;
  /** How many pods each of the cluster's workloads on the host should have, by its name. */
  readonly programs: Readonly<Record<string, number>>;
  readonly addons: Pick<ObjectsSettings, "ownFile">;
  readonly nodes: object;
  readonly backups: { readonly intervalMinutes: number };
  readonly status: { readonly region: string };
  readonly statusCopy: object;
  readonly rollout: object;
}

export type ChoreName = keyof ChoreSettings;

export interface KeeperSettings {
  readonly version: 1;
  readonly clusterName: string;
  readonly admin: AdminFiles;
  /** Where the pod's token for the host's API is mounted. */
  readonly hostTokenFolder: string;
  readonly nodeAccount: NodeAccount;
  /** Where readiness and metrics are served. */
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
  /** The library's objects, as a JSON list, gzipped and in base64. */
  readonly ownFile: string;
  /** The user's, likewise: one operator's CRDs can outgrow a Secret. */
  readonly manifestsFile: string;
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

export interface KubeletCertificatesSettings {
  /** Names and ranges that are the control plane's or the Services', and so no node's. */
  readonly reservedNames: readonly string[];
  readonly reservedCidrs: readonly string[];
}

export interface BalancerRemoval extends NodeAccount {
  readonly clusterName: string;
  readonly account: string;
  /** That of the stack's AWS provider. */
  readonly profile?: string;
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

/** The Secret on the host with the record of what the keeper has applied. */
export const INVENTORY_SECRET = "keeper-applied";

/** The ConfigMap on the host whose key `services` names those that the cloud controller has a load balancer for. */
export const BALANCERS_CONFIG_MAP = "load-balancers";

export const KEEPER = "keeper";
/** The keeper's name to its cluster's API. */
export const KEEPER_USER = "virtual-clusters:keeper";
export const KEEPER_PORT = 8080;

/** The CloudWatch log group to which the keeper writes its report, and the one stream in it. */
export function reportLog(clusterName: string): { logGroupName: string; logStreamName: string } {
  return { logGroupName: `/virtual-clusters/${clusterName}/status`, logStreamName: KEEPER };
}

/** The ConfigMap in the cluster's `kube-system` with a copy of that report. */
export const REPORT_COPY = "virtual-clusters-status";

export interface IssuerSettings {
  readonly url: string;
  readonly bucket: string;
  readonly region: string;
}

/** The issuer's documents, by their place in its bucket and under its URL. */
export const ISSUER_DOCUMENTS = { discovery: ".well-known/openid-configuration", keys: "openid/v1/jwks" };

/** How long a problem, or the keeper's silence, lasts before someone is told. Most heal sooner. */
export const ALARM_MINUTES = { problem: 10, silence: 5 };
