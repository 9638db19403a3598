import type { AddonOptions } from "../addons/addons";
import type { BackupOptions } from "../backups/backups";
import type { KubernetesVersion } from "../contracts/versions";
import type { DnsOptions } from "../control-plane/dns/options";
import type { ImageOptions } from "../core/images";
import type { EndpointOptions } from "../endpoint/endpoint";
import type { IHostCluster } from "../host/types";
import type { KeeperOptions } from "../keeper/keeper";
import type { TeardownOptions } from "../keeper/teardown";
import type { INetwork } from "../network/types";
import type { ClusterNodesOptions } from "../nodes/cluster-nodes";
import type { Certificates } from "../pki/certificates";
import type { AutoNodesOptions } from "../vcluster/auto-nodes/auto-nodes";
import type { ControlPlane } from "./control-plane";
import type { SafeguardOptions } from "./safeguards";
import type { ShareOptions } from "./share";

export interface VirtualClusterProps extends AddonOptions, BackupOptions, KeeperOptions, SafeguardOptions {
  /** The cluster that runs the control plane. */
  readonly host: IHostCluster;
  /**
   * The VPC that nodes run in. Clusters may share one.
   * @default - a `Network` of its own
   */
  readonly network?: INetwork;
  /**
   * The region of the nodes, where no network is given.
   * @default - the host's
   */
  readonly region?: string;
  /**
   * Puts the nodes in a team's own AWS account, whose stack adds them from the cluster's `handoff`.
   * @default - the nodes are in this stack
   */
  readonly sharedWith?: ShareOptions;
  /** @default ControlPlane.nested() */
  readonly controlPlane?: ControlPlane;
  /**
   * Three etcd members, and two of the API server and of each controller, spread over zones. A running cluster gets
   * there by backup and restore.
   * @default false
   */
  readonly highAvailability?: boolean;
  /**
   * A minor version, which stands for its pinned patch release, or any patch release of one, like "1.36.7". It is for
   * the control plane and the nodes. A deployed cluster never follows the default to another minor version.
   * @default "1.36"
   */
  readonly kubernetesVersion?: KubernetesVersion;
  /**
   * Each node takes a /24 of it, so a /16 holds 256 nodes. It cannot change later.
   * @default "10.244.0.0/16"
   */
  readonly podCidr?: string;
  /**
   * It cannot change later.
   * @default "10.96.0.0/12"
   */
  readonly serviceCidr?: string;
  /**
   * The pod network. With `none`, nodes are not Ready until you install your own.
   * @default "flannel"
   */
  readonly cni?: "flannel" | "none";
  /**
   * CoreDNS's resolvers, zones and version.
   * @default - `cluster.local`, with other names sent to each node's resolver
   */
  readonly dns?: DnsOptions;
  /** @default - internet-facing, with no allow-list */
  readonly endpoint?: EndpointOptions;
  /** @default - nodes may dial anywhere, and get their software from its makers */
  readonly nodes?: ClusterNodesOptions;
  /** The provider, image and disk of the pools in `autoNodes`. */
  readonly autoNodes?: AutoNodesOptions;
  /**
   * What a destroy removes first.
   * @default - the load balancers and `Delete`-policy volumes that the cluster made, within ten minutes
   */
  readonly teardown?: TeardownOptions;
  /** @default Certificates.generated() */
  readonly certificates?: Certificates;
  /** @default - the pinned images, from their projects' registries */
  readonly images?: ImageOptions;
}
