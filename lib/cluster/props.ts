import type { Construct } from "constructs";
import type { KeeperOptions } from "../addons/keeper/keeper";
import type { TeardownOptions } from "../addons/teardown/teardown";
import type { ControlPlane } from "../control-plane/control-plane";
import type { DnsOptions } from "../control-plane/dns/options";
import { FORWARDER_ADDRESS } from "../control-plane/node-forward";
import type { ControlPlaneSettings } from "../control-plane/types";
import { choiceProblem, refuse, requireLiterals } from "../core/errors";
import type { ImageOptions } from "../core/images";
import { DEFAULT_KUBERNETES_VERSION, KUBERNETES_RELEASES, type KubernetesVersion } from "../core/versions";
import type { EndpointOptions } from "../endpoint/endpoint";
import type { IHostCluster } from "../host/types";
import { cidrProblem, overlapProblems } from "../network/cidr";
import { DEFAULT_VPC_CIDR } from "../network/network";
import type { INetwork } from "../network/types";
import type { ClusterNodesOptions } from "../nodes/cluster-nodes";
import type { Certificates } from "../pki/certificates";

export interface VirtualClusterProps extends KeeperOptions {
  /** The cluster that runs the control plane. */
  readonly host: IHostCluster;
  /**
   * The VPC that nodes run in. Clusters may share one.
   * @default - a `Network` of its own
   */
  readonly network?: INetwork;
  /**
   * The region of the cluster's own network.
   * @default - the host's
   */
  readonly region?: string;
  /** @default ControlPlane.nested() */
  readonly controlPlane?: ControlPlane;
  /**
   * Three etcd members, and two of the API server and of each controller, spread over zones. A running cluster gets
   * there by backup and restore.
   * @default false
   */
  readonly highAvailability?: boolean;
  /** @default "1.34" */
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

type Settings = Pick<
  ControlPlaneSettings,
  "kubernetesVersion" | "podCidr" | "serviceCidr" | "cni" | "highAvailability"
>;

/** Merges the defaults in, and refuses what cannot work together. */
export function resolveSettings(scope: Construct, props: VirtualClusterProps): Settings {
  const {
    kubernetesVersion = DEFAULT_KUBERNETES_VERSION,
    podCidr = "10.244.0.0/16",
    serviceCidr = "10.96.0.0/12",
    cni = "flannel",
    highAvailability = false,
  } = props;
  const settings = { kubernetesVersion, podCidr, serviceCidr, cni, highAvailability };
  requireLiterals(scope, settings);
  refuse(scope, [
    !props.host && "host is missing. Give the cluster that runs the control plane, from HostCluster.fromEks.",
    props.network && props.region !== undefined && "region and network are both given. Set the region on the network.",
    choiceProblem("kubernetesVersion", kubernetesVersion, Object.keys(KUBERNETES_RELEASES)),
    choiceProblem("cni", cni, ["flannel", "none"]),
    choiceProblem("highAvailability", highAvailability, [true, false]),
    // The controller manager cuts no range into more than 2^16 node ranges.
    cidrProblem("podCidr", podCidr, 8, 23),
    cidrProblem("serviceCidr", serviceCidr, 12, 27),
  ]);
  refuse(
    scope,
    overlapProblems({
      "the network's cidr": props.network?.cidr ?? DEFAULT_VPC_CIDR,
      podCidr,
      serviceCidr,
      "the address at which nodes forward to the API": `${FORWARDER_ADDRESS}/32`,
    }),
  );
  return settings;
}
