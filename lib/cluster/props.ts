import type { AccessOptions } from "../access/options";
import type { KubernetesList, KubernetesObject } from "../contracts/objects";
import type { KubernetesVersion } from "../contracts/versions";
import type { DnsOptions } from "../control-plane/dns/options";
import type { ImageOptions } from "../core/images";
import type { EndpointOptions } from "../endpoint/endpoint";
import type { HostCluster } from "../host/host-cluster";
import type { INetwork } from "../network/types";
import type { ClusterNodesOptions } from "../nodes/cluster-nodes";
import type { NodeTemplateOptions } from "../nodes/node-template";
import type { Certificates } from "../pki/certificates";
import type { NodeProvider } from "../vcluster/auto-nodes/node-provider";
import type { Placement } from "../workloads/tenancy";
import type { ControlPlane } from "./control-plane";
import type { ShareOptions } from "./share";

/** What a cluster is made from. Only `host` is needed. */
export interface VirtualClusterProps {
  /** The cluster that runs the control plane. */
  readonly host: HostCluster;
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
   * Tags for all that the cluster has in AWS: what Terraform makes, its instances, and the volumes and load balancers
   * that it makes itself. A change replaces the nodes.
   * @default - only the AWS provider's default tags
   */
  readonly tags?: Readonly<Record<string, string>>;
  /**
   * Puts the nodes in a team's own AWS account, whose stack adds them from the cluster's `handoff`.
   * @default - the nodes are in this stack
   */
  readonly sharedWith?: ShareOptions;
  /**
   * The engine. It cannot change later.
   * @default ControlPlane.nested()
   */
  readonly controlPlane?: ControlPlane;
  /**
   * Three etcd members, and two of the API server and of each controller, spread over zones. On the nested engine a
   * deploy turns it on or off in a running cluster.
   * @default false
   */
  readonly highAvailability?: boolean;
  /**
   * The control plane's size: the memory limit of its API server. etcd and each controller get a fixed part of it.
   * @default 4
   */
  readonly controlPlaneMemoryGiB?: number;
  /**
   * Which of the host's nodes run the control plane, and with what priority.
   * @default - any node, above the host's ordinary pods
   */
  readonly placement?: Placement;
  /**
   * CloudWatch alarms for a problem that does not heal, and for a keeper that falls silent.
   * @default - none
   */
  readonly alarms?: {
    /** The SNS topic that is told. It must be in the nodes' region. */
    readonly topicArn: string;
  };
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
  /**
   * Who can reach the API, and under what name.
   * @default - internet-facing, with no allow-list
   */
  readonly endpoint?: EndpointOptions;
  /**
   * What holds for all pools and machines.
   * @default - nodes may dial anywhere, and get their software from its makers
   */
  readonly nodes?: ClusterNodesOptions;
  /**
   * The provider, image and disk of the pools in `autoNodes`.
   * @default - those of a node pool
   */
  readonly autoNodes?: NodeTemplateOptions & {
    /**
     * What the Platform launches their nodes by.
     * @default - one that the stack's clusters on this host share, with Pod Identity
     */
    readonly provider?: NodeProvider;
  };
  /**
   * What a destroy removes first.
   * @default - the load balancers and `Delete`-policy volumes that the cluster made, within ten minutes
   */
  readonly teardown?: {
    /**
     * Whether a destroy first removes the load balancers and `Delete`-policy volumes that the cluster made.
     * @default true
     */
    readonly enabled?: boolean;
    /**
     * How long that may take. A volume on a dead node needs over six minutes.
     * @default 600
     */
    readonly timeoutSeconds?: number;
  };
  /**
   * Where the cluster's keys and certificates come from. It cannot change later.
   * @default Certificates.generated()
   */
  readonly certificates?: Certificates;
  /**
   * A mirror, or other images for single programs.
   * @default - the pinned images, from their projects' registries
   */
  readonly images?: ImageOptions;
  /**
   * AWS's cloud controller: nodes' addresses and removal, and Services of type LoadBalancer. A change replaces the
   * nodes.
   * @default true
   */
  readonly cloudController?:
    | boolean
    | {
        /**
         * Whether Services of type LoadBalancer get one. Turn it off to leave them to a controller of your own, once
         * none is left: the plan stops while one is.
         * @default true
         */
        readonly loadBalancers?: boolean;
        /**
         * The security groups that a Service's annotations may put on its load balancer.
         * @default - none where `network` is given, since other clusters may be in it; otherwise any
         */
        readonly securityGroupIds?: readonly string[];
      };
  /**
   * The EBS CSI driver, with an encrypted gp3 StorageClass as the default.
   * @default true
   */
  readonly ebsCsi?:
    | boolean
    | {
        /**
         * Whether the StorageClass `gp3` is the cluster's default. Turn it off to bring a default of your own.
         * @default true
         */
        readonly defaultClass?: boolean;
      };
  /**
   * The cluster-autoscaler, which sizes each pool between its `minSize` and `maxSize` by what pods need.
   * @default true
   */
  readonly autoscaler?:
    | boolean
    | {
        /**
         * No node is added that would take the cluster past this many vCPUs.
         * @default - only each pool's `maxSize` bounds it
         */
        readonly maxCpu?: number;
        /**
         * No node is added that would take the cluster past this much memory.
         * @default - only each pool's `maxSize` bounds it
         */
        readonly maxMemoryGiB?: number;
        /**
         * More flags for cluster-autoscaler, by name without the dashes. One of the same name as ours replaces it.
         * @default - none
         */
        readonly flags?: Readonly<Record<string, string>>;
      };
  /**
   * Publishes the cluster's token issuer, so that its service accounts can have IAM roles.
   * @default false
   */
  readonly workloadIdentity?:
    | boolean
    | {
        /**
         * What serves the issuer's two documents, which hold only public keys. `s3` makes just those objects public, and
         * fails in an account that blocks public buckets. `cloudfront` keeps the bucket private, and takes minutes to deploy.
         * A change gives the issuer a new URL.
         * @default "s3"
         */
        readonly servedBy?: "s3" | "cloudfront";
      };
  /**
   * How people sign in, and what they may do.
   * @default - only the admin kubeconfig opens the cluster
   */
  readonly access?: AccessOptions;
  /**
   * Objects to keep in the cluster. They are applied, updated, and deleted once no longer listed.
   * @default - none
   */
  readonly manifests?: readonly (KubernetesObject | KubernetesList)[];
  /**
   * How long a join token lasts, up to a day. The next one is published halfway through.
   * @default 86400
   */
  readonly joinTokenLifetimeSeconds?: number;
  /**
   * How long disruption budgets may hold up a node that its group is removing, up to two hours.
   * Terraform waits 40 minutes for a pool that is removed.
   * @default 1200
   */
  readonly drainTimeoutSeconds?: number;
  /**
   * How long a pool's node may be silent before its instance is replaced, or `false` to replace none.
   * @default 600
   */
  readonly deadNodeTimeoutSeconds?: number | false;
  /**
   * How often the cluster is backed up: minutes that divide an hour, or whole hours that divide a day.
   * @default 60
   */
  readonly backupIntervalMinutes?: number;
  /**
   * The backup that a new cluster starts from, as `virtual-clusters backup --list` names it. It is loaded once, before
   * the API starts, and never over existing data. A new value also lets a deployed cluster move to another host.
   * @default - the cluster starts empty
   */
  readonly restoreFrom?: string;
  /**
   * Stops any plan that would delete the cluster: a destroy, or its removal from the code.
   * @default false
   */
  readonly deletionProtection?: boolean;
}

/** The props of `VirtualCluster.fromVClusterYaml`. They add to the file, and may not contradict it. */
export interface VClusterYamlProps extends VirtualClusterProps {
  /** The `vcluster.yaml`: an absolute path, or one from the folder that the app runs in. */
  readonly path: string;
  /**
   * The engine.
   * @default ControlPlane.vcluster()
   */
  readonly controlPlane?: ControlPlane;
}
