import { isAbsolute } from "node:path";
import { DataAwsVpc } from "@cdktf/provider-aws/lib/data-aws-vpc";
import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { refuse } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { untagged } from "../core/tags";
import { expr, listExpr, text } from "../core/terraform";
import { tlsProvider } from "../core/tls-provider";
import { type HostConnection, connectToEks, hostProviders } from "./connection";
import { DeployedClusters } from "./deployed-clusters";
import { findLoadBalancerSubnets } from "./load-balancer-subnets";
import * as needs from "./prerequisites";
import type { IBackupStore, IHostCluster, LoadBalancerSubnets, PodAccess, StaticCredentials } from "./types";

/** What can be said of any host. */
export interface HostOptions {
  /**
   * The region that it runs in.
   * @default - the AWS provider's
   */
  readonly region?: string;
  /**
   * Where internet-facing load balancers stand. Control planes run only in these subnets' zones.
   * @default - the subnets tagged `kubernetes.io/role/elb`
   */
  readonly publicSubnetIds?: string[];
  /**
   * Where internal load balancers stand.
   * @default - the subnets tagged `kubernetes.io/role/internal-elb`
   */
  readonly privateSubnetIds?: string[];
  /**
   * The class of control planes' volumes.
   * @default - the host's default class
   */
  readonly storageClass?: string;
  /**
   * Where every cluster on this host is backed up to, so that its backups outlive it.
   * @default - each cluster has a bucket of its own, which goes with it
   */
  readonly backupStore?: IBackupStore;
}

/** How `HostCluster.fromEks` finds a host, and signs in to it. */
export interface EksHostOptions extends HostOptions {
  /** The EKS cluster's name. */
  readonly clusterName: string;
  /**
   * A role to sign in to the cluster with.
   * @default - the AWS provider's identity
   */
  readonly roleArn?: string;
  /**
   * What enforces network policies. The plan checks that the VPC CNI does; it takes your word for any other.
   * @default "vpc-cni"
   */
  readonly networkPolicy?: "vpc-cni" | "other";
  /**
   * Keys through which pods assume their roles, on a cluster without Pod Identity.
   * @default - pods use EKS Pod Identity
   */
  readonly staticCredentials?: StaticCredentials;
}

/** How `HostCluster.fromKubeconfig` finds a host, and signs in to it. */
export interface KubeconfigHostOptions extends HostOptions {
  /** The kubeconfig file: an absolute path, or one from `~`. */
  readonly path: string;
  /** Required, so that a deploy never goes to whichever context happens to be current. */
  readonly context: string;
  /** The VPC that the host runs in. Its pods must have addresses of that VPC. */
  readonly vpcId: string;
  /** Keys through which pods assume their roles. */
  readonly staticCredentials: StaticCredentials;
}

interface HostFacts extends Pick<IHostCluster, "vpcId" | "podAccess" | "targetGroups"> {
  readonly connection: HostConnection;
  readonly prerequisites: Readonly<Record<string, needs.Prerequisite | false>>;
}

const CONTROLLER_API = "elbv2.k8s.aws/v1beta1";
const AUTO_MODE_API = "eks.amazonaws.com/v1";

/** The cluster that runs control planes. It exists already: this configures providers for it, and checks it. */
export class HostCluster extends Construct {
  /** An EKS cluster. Wherever Terraform runs needs the AWS CLI, to sign in. */
  public static fromEks(scope: Construct, id: string, options: EksHostOptions): HostCluster {
    checkArguments([scope, id], "HostCluster.fromEks", options);
    return new HostCluster(scope, id, options, (host) => {
      const { clusterName, staticCredentials } = options;
      refuse(host, [!clusterName && "clusterName is empty. Give the name of the EKS cluster."]);
      const { eks, cluster, connection } = connectToEks(host, { ...options, region: host.region });
      const autoMode = expr`try(${eks.fqn}.compute_config[0].enabled, false)`;
      return {
        connection,
        vpcId: eks.vpcConfig.get(0).vpcId,
        podAccess: staticCredentials ? { staticCredentials } : { podIdentity: cluster },
        targetGroups: {
          apiVersion: expr`${autoMode} ? ${AUTO_MODE_API} : ${CONTROLLER_API}`,
          tags: { "eks:eks-cluster-name": expr`${autoMode} ? ${eks.name} : null` },
        },
        prerequisites: {
          "pod-identity": !staticCredentials && needs.podIdentityAgent(autoMode),
          "network-policy": options.networkPolicy !== "other" && needs.vpcCniNetworkPolicy(),
        },
      };
    });
  }

  /** Any other cluster in a VPC. It must enforce network policies, which the plan cannot check. */
  public static fromKubeconfig(scope: Construct, id: string, options: KubeconfigHostOptions): HostCluster {
    checkArguments([scope, id], "HostCluster.fromKubeconfig", options);
    return new HostCluster(scope, id, options, (host) => {
      const { path, context, vpcId, staticCredentials } = options;
      refuse(host, [
        !context && "context is empty. Name the host's context in the kubeconfig.",
        !Token.isUnresolved(path) &&
          !isAbsolute(path) &&
          !path.startsWith("~") &&
          `path "${path}" is relative, and Terraform runs in another folder. Give an absolute path, or one from ~.`,
        !staticCredentials && "staticCredentials is missing. Only EKS has Pod Identity, so name a Secret with keys.",
      ]);
      return {
        connection: { configPath: text(path), configContext: text(context) },
        vpcId,
        podAccess: { staticCredentials },
        targetGroups: { apiVersion: CONTROLLER_API },
        prerequisites: {},
      };
    });
  }

  /** A Kubernetes provider for the host, which your own resources can use too. */
  public readonly kubernetes: KubernetesProvider;
  /** A Helm provider for it. */
  public readonly helm: HelmProvider;
  /** Its region. */
  public readonly region: string;
  /** The VPC that it runs in. */
  public readonly vpcId: string;
  /** @internal */
  public readonly vpcCidrs: string[];
  /** @internal */
  public readonly storageClass: string | undefined;
  /** @internal */
  public readonly backupStore: IBackupStore | undefined;
  /** @internal */
  public readonly podAccess: PodAccess;
  /** @internal */
  public readonly targetGroups: IHostCluster["targetGroups"];
  private readonly subnets: Partial<Record<"public" | "private", LoadBalancerSubnets>> = {};

  private constructor(
    scope: Construct,
    id: string,
    private readonly options: HostOptions,
    describe: (host: HostCluster) => HostFacts,
  ) {
    super(scope, id);
    this.region = options.region ?? AwsEnvironment.of(this).region;
    this.storageClass = options.storageClass;
    this.backupStore = options.backupStore;
    refuse(
      this,
      (["publicSubnetIds", "privateSubnetIds"] as const).map(
        (prop) => options[prop]?.length === 0 && `${prop} is empty. Name a subnet in each zone, or leave it out.`,
      ),
    );
    const { connection, vpcId, podAccess, targetGroups, prerequisites } = describe(this);
    this.vpcId = vpcId;
    this.podAccess = podAccess;
    this.targetGroups = targetGroups;

    ({ kubernetes: this.kubernetes, helm: this.helm } = hostProviders(this, connection));

    const vpc = untagged(new DataAwsVpc(this, "vpc", { region: this.region, id: vpcId }));
    this.vpcCidrs = listExpr`[for range in ${vpc.fqn}.cidr_block_associations : range.cidr_block if range.state == "associated"]`;

    for (const [name, prerequisite] of Object.entries({
      "load-balancer-controller": needs.loadBalancerController(targetGroups.apiVersion),
      "storage-class": needs.storageClass(options.storageClass),
      ...prerequisites,
    })) {
      if (prerequisite) needs.requireOnHost(this, name, prerequisite);
    }
    // Even with no cluster, or removing the last one would take along the checks and the provider of its keys.
    DeployedClusters.of(this);
    tlsProvider(this);
  }

  /** @internal */
  public loadBalancerSubnets(tier: "public" | "private"): LoadBalancerSubnets {
    return (this.subnets[tier] ??= findLoadBalancerSubnets(this, tier, this.options[`${tier}SubnetIds`]));
  }
}
