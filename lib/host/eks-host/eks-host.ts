import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { EksAccessPolicyAssociation } from "@cdktf/provider-aws/lib/eks-access-policy-association";
import { EksAddon } from "@cdktf/provider-aws/lib/eks-addon";
import { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { type ITerraformDependable, type TerraformCondition, Token } from "cdktf";
import { Construct } from "constructs";
import { DEFAULT_HOST_VERSION } from "../../contracts/versions";
import { checkArguments } from "../../core/check-arguments";
import { planCheck, refuse, requireLiterals } from "../../core/errors";
import { AwsEnvironment } from "../../core/stack";
import { expr, json } from "../../core/terraform";
import type { IEksCluster, PodIdentityRole } from "../../identity/pod-identity-role";
import { Role, roleArnProblems, trustService } from "../../identity/role";
import { cidrProblems } from "../../network/cidr";
import { Network } from "../../network/network";
import type { INetwork } from "../../network/types";
import { auditCollectorRole } from "./audit-logs";
import { DeployedHost } from "./deployed-host";
import { hostLogs } from "./host-logs";
import { type HostNodeOptions, HostNodes } from "./host-nodes";
import { loadBalancerControllerRole } from "./load-balancer-controller";
import { attachAwsPolicies } from "./managed-policies";
import { driverVersionProblem, storageRole } from "./storage-role";

type Addon = keyof NonNullable<EksHostProps["addonVersions"]>;

const STAYS_RESTRICTED =
  "the host's API is restricted, and its code names no allowedCidrs, so this deploy would open it to any address. " +
  'Give the list again. To open it, write allowedCidrs: ["0.0.0.0/0"].';

/** The settings of an `EksHost`. */
export interface EksHostProps {
  /** The name that cluster stacks give to `HostCluster.fromEks`. Changing it replaces the host. */
  readonly clusterName: string;
  /**
   * It needs two zones or more, a way out from its private subnets, and the role tags that `Network` gives subnets.
   * @default - a new one, 10.100.0.0/16 in three zones
   */
  readonly network?: INetwork;
  /**
   * The host's own version, which has no bearing on those of its virtual clusters. EKS goes up one at a time.
   * @default - "1.36" for a new host. The plan of a host that runs another stops, and gives the line to write
   */
  readonly kubernetesVersion?: string;
  /**
   * The machines that run control planes.
   * @default - three `m6i.large`
   */
  readonly nodes?: HostNodeOptions;
  /**
   * IAM roles that administer the host, by a name of your choice. Leave out the one that makes the host: it has access.
   * @default - none
   */
  readonly adminRoleArns?: Readonly<Record<string, string>>;
  /**
   * Who may reach the host's own API from outside its VPC. With `[]` no one may, and Terraform must run inside.
   * @default - any address, with IAM sign-in. The plan of a host that has a list stops
   */
  readonly allowedCidrs?: string[];
  /**
   * Installs cert-manager, for clusters whose certificates come from it.
   * @default false
   */
  readonly certManager?: boolean;
  /**
   * The versions of EKS's add-ons, by name.
   * @default - each add-on stays at the version that EKS chose when it was installed
   */
  readonly addonVersions?: Readonly<
    Partial<
      Record<
        "vpc-cni" | "kube-proxy" | "eks-pod-identity-agent" | "coredns" | "aws-ebs-csi-driver" | "cert-manager",
        string
      >
    >
  >;
}

/** An EKS cluster fit to be a host. `HostServices`, in a later stack, completes it. */
export class EksHost extends Construct implements IEksCluster {
  /** As it was given, so that another stack can use it without reading this one's state. */
  public readonly clusterName: string;
  /** The EKS cluster's ARN. */
  public readonly clusterArn: string;
  /** Its region. */
  public readonly region: string;
  /** Its VPC. */
  public readonly network: INetwork;
  /** The resource, for what the props lack. */
  public readonly cluster: EksCluster;
  /** The machines that run control planes. */
  public readonly nodes: {
    /** Their managed node group. */
    readonly group: EksNodeGroup;
    /** What they are launched from. */
    readonly launchTemplate: LaunchTemplate;
    /** Their IAM role. */
    readonly role: Role;
  };
  /** It may only bind pods to target groups. Grant it more to use the controller for Ingresses too. */
  public readonly loadBalancerControllerRole: PodIdentityRole;

  constructor(scope: Construct, id: string, props: EksHostProps) {
    super(scope, id);
    checkArguments(this, "EksHost", props);
    const { clusterName, kubernetesVersion, allowedCidrs, certManager, adminRoleArns = {}, addonVersions = {} } = props;
    requireLiterals(this, { adminRoleArns });
    refuse(this, [
      !Token.isUnresolved(clusterName) &&
        !/^[0-9A-Za-z][\w-]{0,99}$/.test(clusterName) &&
        `clusterName "${clusterName}" is not an EKS name. Use up to 100 letters, digits, - and _, from a letter or digit.`,
      kubernetesVersion !== undefined &&
        !Token.isUnresolved(kubernetesVersion) &&
        !/^1\.\d+$/.test(kubernetesVersion) &&
        `kubernetesVersion is ${JSON.stringify(kubernetesVersion)}. EKS chooses the patch release: give a minor version, like "${DEFAULT_HOST_VERSION}".`,
      driverVersionProblem(addonVersions["aws-ebs-csi-driver"]),
      ...cidrProblems("allowedCidrs", allowedCidrs),
      ...roleArnProblems("adminRoleArns", Object.values(adminRoleArns)),
    ]);
    this.clusterName = clusterName;
    this.network = props.network ?? new Network(this, "network", { cidr: "10.100.0.0/16", zones: 3 });
    const region = (this.region = this.network.region);
    const { ids: subnetIds } = this.network.subnets("private");
    refuse(this, [
      !Token.isUnresolved(subnetIds) && subnetIds.length < 2 && "network has one zone, and EKS needs two. Add a zone.",
      this.network.natAddresses?.length === 0 &&
        "network has no NAT gateway, so the host could pull no image. Give it one.",
    ]);

    const role = new Role(this, "role", { region, trust: [trustService(this, "eks")] });
    const deployed = new DeployedHost(this, "deployed", { clusterName, region });
    const logs = hostLogs(this, { clusterName, region }, deployed);
    // To EKS an empty list means any address, so it is the endpoint itself that must close.
    const isPublic = Token.isUnresolved(allowedCidrs)
      ? Token.asAny(expr`length(${allowedCidrs}) > 0`)
      : allowedCidrs?.length !== 0;
    const guards = [
      ...(kubernetesVersion === undefined ? [this.staysAtDefault(deployed)] : []),
      ...(allowedCidrs === undefined ? [planCheck(this, deployed.isOpen, STAYS_RESTRICTED)] : []),
    ];
    this.cluster = new EksCluster(this, "cluster", {
      region,
      name: clusterName,
      version: kubernetesVersion ?? DEFAULT_HOST_VERSION,
      roleArn: role.roleArn,
      accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
      bootstrapSelfManagedAddons: false,
      enabledClusterLogTypes: ["audit", "authenticator"],
      vpcConfig: {
        subnetIds,
        endpointPrivateAccess: true,
        endpointPublicAccess: isPublic,
        // The provider takes a list that is left out to mean "leave it as it is".
        publicAccessCidrs: isPublic ? (allowedCidrs ?? ["0.0.0.0/0"]) : undefined,
      },
      dependsOn: [logs, ...attachAwsPolicies(role, ["AmazonEKSClusterPolicy"])],
      lifecycle: guards.length > 0 ? { precondition: guards } : undefined,
    });
    this.clusterArn = this.cluster.arn;
    // By reference, so that whatever names the cluster is made after it.
    const cluster = { clusterName: this.cluster.name, clusterArn: this.clusterArn, region };

    const addon = (addonName: Addon, dependsOn: ITerraformDependable[], configuration?: object): EksAddon =>
      new EksAddon(this, addonName, {
        region,
        clusterName: cluster.clusterName,
        addonName,
        addonVersion: addonVersions[addonName],
        configurationValues: configuration && json(configuration),
        resolveConflictsOnUpdate: "OVERWRITE",
        dependsOn,
      });
    // Nodes are not ready without these, and the other add-ons are not without nodes.
    const onNodes = [
      // Control planes are many small pods: with prefixes a node takes 110 of them, not some 30.
      addon("vpc-cni", [], { enableNetworkPolicy: "true", env: { ENABLE_PREFIX_DELEGATION: "true" } }),
      addon("kube-proxy", []),
      addon("eks-pod-identity-agent", []),
    ];

    const storage = storageRole(this, cluster);
    this.loadBalancerControllerRole = loadBalancerControllerRole(this, cluster, this.cluster);

    // An association takes a while to work, so nodes, which take minutes, come between it and its pods.
    const associations = [storage.role, this.loadBalancerControllerRole, auditCollectorRole(this, cluster)].map(
      (it) => it.association,
    );
    const dependsOn = [...onNodes, ...associations, ...this.network.ready];
    this.nodes = new HostNodes(this, "nodes", {
      ...props.nodes,
      region,
      cluster: this.cluster,
      deployed,
      subnetIds,
      dependsOn,
    });
    const dns = addon("coredns", [this.nodes.group]);
    addon("aws-ebs-csi-driver", [dns, ...storage.policies]);
    if (certManager) addon("cert-manager", [dns]);

    for (const [name, roleArn] of Object.entries(adminRoleArns)) this.addAdministrator(name, roleArn);
  }

  private staysAtDefault({ version }: DeployedHost): TerraformCondition {
    const running = expr`coalesce(${version}, ${DEFAULT_HOST_VERSION})`;
    return planCheck(
      this,
      expr`${running} == ${DEFAULT_HOST_VERSION}`,
      `the host runs Kubernetes ${running}, and its code names no version, so this deploy would move it to ` +
        `${DEFAULT_HOST_VERSION}. To stay, write kubernetesVersion: "${running}". Then go up one minor version a deploy.`,
    );
  }

  private addAdministrator(name: string, principalArn: string): void {
    const scope = new Construct(this, `admin-${name}`);
    const place = { region: this.region, clusterName: this.cluster.name };
    const entry = new EksAccessEntry(scope, "entry", { ...place, principalArn });
    const policy = "cluster-access-policy/AmazonEKSClusterAdminPolicy";
    new EksAccessPolicyAssociation(scope, "policy", {
      ...place,
      principalArn: entry.principalArn,
      policyArn: AwsEnvironment.of(this).arn("eks", policy, { region: "", account: "aws" }),
      accessScope: { type: "cluster" },
    });
  }
}
