import type { ITerraformDependable, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import type { NodeForward } from "../contracts/handoff";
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
}

/** How a pod in the cluster's namespace reaches the API as an administrator. */
export interface AdminAccess {
  readonly server: string;
  readonly secret: SecretOrConfigMap;
  /** The Secret's keys, each holding PEM. */
  readonly keys: { readonly ca: string; readonly certificate: string; readonly key: string };
}

/** A running control plane, whichever engine runs it. */
export interface IControlPlane {
  readonly admin: AdminAccess;
  /** What the engine needs inside the cluster. The keeper applies it. */
  readonly objects: readonly KubernetesObject[];
  readonly nodeForwards: readonly NodeForward[];
  /** Its workloads on the host, by name. */
  readonly resources: Readonly<Record<string, TerraformResource>>;
  /** Complete once the API serves. */
  readonly ready: readonly ITerraformDependable[];
  /** How it is backed up. It is asked only if there is a store, and may then declare what it needs in `scope`. */
  snapshots(scope: Construct): Snapshots;
}
