import type { ITerraformDependable, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type { NodeForward } from "../contracts/handoff";
import type { ChoreSettings } from "../contracts/keeper-settings";
import type { KubernetesObject } from "../contracts/objects";
import type { Images, KubernetesVersion } from "../contracts/versions";
import type { ImageOptions } from "../core/images";
import type { Endpoint } from "../endpoint/endpoint";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { Certificates } from "../pki/certificates";
import type { HostNamespace } from "../workloads/host-namespace";
import type { Authentication } from "./authentication";
import type { DnsSettings } from "./dns/options";
import type { Snapshots } from "./snapshots";

/** What every engine is told, with defaults merged and checked. */
export interface ControlPlaneSettings {
  readonly namespace: HostNamespace;
  readonly endpoint: Endpoint;
  readonly kubernetesVersion: KubernetesVersion;
  readonly images: Images;
  /** What the user asked of images, for an engine that has images of its own. */
  readonly imageOptions: ImageOptions;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly cni: "flannel" | "none";
  readonly highAvailability: boolean;
  readonly certificates: Certificates;
  readonly dns: DnsSettings;
  readonly authentication: Authentication;
  /** Whether AWS's cloud controller runs, so that the engine must run none of its own. */
  readonly cloudController: boolean;
  /** Whether the cluster is given a default StorageClass, so that the engine must bring none. */
  readonly defaultStorageClass: boolean;
  /** Whether the cluster has `restoreFrom`. */
  readonly startsFromBackup: boolean;
  /** The name of an admission policy and its binding that not even the tenant's administrators should change. */
  readonly sealedPolicy?: string;
}

/** How a pod in the cluster's namespace reaches the API as an administrator. */
export interface AdminAccess {
  readonly server: string;
  readonly secret: SecretOrConfigMap;
  /** The Secret's keys, each holding PEM. */
  readonly keys: { readonly ca: string; readonly certificate: string; readonly key: string };
}

/** What the keeper does for an engine, and what its pod needs for that. */
export interface Upkeep {
  readonly chores: Partial<ChoreSettings>;
  readonly volumes?: Readonly<Record<string, SecretOrConfigMap>>;
  readonly mounts?: Readonly<Record<string, string>>;
  readonly hostRules: readonly IPolicyRule[];
}

/** A running control plane, whichever engine runs it. */
export interface IControlPlane {
  readonly admin: AdminAccess;
  /** What the engine needs inside the cluster. The keeper applies it. */
  readonly objects: readonly KubernetesObject[];
  readonly upkeep: Upkeep;
  readonly nodeForwards: readonly NodeForward[];
  /** Its workloads on the host, by name. */
  readonly resources: Readonly<Record<string, TerraformResource>>;
  /** Complete once the API serves. */
  readonly ready: readonly ITerraformDependable[];
  /** How it is backed up. It may declare what it needs in `scope`. */
  snapshots(scope: Construct): Snapshots;
}
