import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { type ServiceAccountRole, type ServiceAccountRoleOptions, WorkloadIdentity } from "../access/workload-identity";
import { ControllerRoles } from "../addons/controller-roles";
import type { Handoff } from "../contracts/handoff";
import { checkArguments } from "../core/check-arguments";
import { ConfigError, planCheck, refuse } from "../core/errors";
import { dependOn } from "../core/ordering";
import { tagAll } from "../core/tags";
import { expr } from "../core/terraform";
import { warnOfEndedSupport } from "../core/version-checks";
import { PrivateLink } from "../endpoint/private-link";
import { claimAgreedName } from "../identity/agreed-name";
import type { IGrantable } from "../identity/policy";
import { Role, trustRole } from "../identity/role";
import { SecretReference } from "../identity/secret";
import { removeBalancersOnDestroy } from "../keeper/balancer-removal";
import { keeperNodeStatements } from "../keeper/node-account";
import { Network } from "../network/network";
import type { INetwork } from "../network/types";
import { ClusterNodes, type ClusterNodesOptions } from "../nodes/cluster-nodes";
import type { MachineClass, MachineClassOptions } from "../nodes/machines/machine-class";
import type { NodePool } from "../nodes/node-pool";
import type { NodePoolOptions } from "../nodes/pool-options";
import { rangeProblems } from "./plan";

/** What a team's side of a cluster is made from. */
export interface SharedClusterProps {
  /** The path of the handoff's JSON file, or the parsed document. */
  readonly handoff: string | object;
  /**
   * The VPC that nodes run in, in the handoff's region.
   * @default - a `Network` of its own
   */
  readonly network?: INetwork;
  /**
   * What holds for all pools and machines.
   * @default - nodes may dial anywhere, and get their software from its makers
   */
  readonly nodes?: ClusterNodesOptions;
  /**
   * Tags for all that the cluster has in this account. A change replaces the nodes.
   * @default - only the AWS provider's default tags
   */
  readonly tags?: Readonly<Record<string, string>>;
}

/** A team's side of a cluster that a platform shares with it. It needs only the team's AWS credentials. */
export class SharedCluster extends Construct {
  /** The cluster's name, as in the handoff. */
  public readonly clusterName: string;
  /** The VPC that the nodes run in. */
  public readonly network: INetwork;
  /** The nodes' security group, pools and machines. */
  public readonly nodes: ClusterNodes;
  /** The way to the control plane. Its `allowFrom` lets in more than the nodes, such as a VPN. */
  public readonly link: PrivateLink;
  /** The roles through which the cluster's controllers act in this account. */
  public readonly controllerRoles: ControllerRoles;
  private readonly kubeconfig: SecretReference;
  private readonly workloadIdentity?: WorkloadIdentity;

  constructor(scope: Construct, id: string, props: SharedClusterProps) {
    super(scope, id);
    checkArguments(this, "SharedCluster", props);
    // Loaded here, so that other stacks do not wait for its schema library.
    const { readHandoff } = require("./read-handoff") as typeof import("./read-handoff");
    const handoff = readHandoff(this, props.handoff);
    const { clusterName, region, secrets, controllerRoles: roles, keeperRole } = handoff;
    warnOfEndedSupport(this, handoff.kubernetesVersion);
    tagAll(this, props.tags);

    this.clusterName = clusterName;
    const network = (this.network = props.network ?? new Network(this, "network", { region }));
    refuse(this, rangeProblems(handoff, network.cidr));
    this.requirePlace(handoff);
    this.link = new PrivateLink(this, "link", { network, target: handoff.privateLink });

    this.controllerRoles = new ControllerRoles(this, "controllers", { clusterName, region, roles });
    const keeper = new Role(this, "keeper", {
      roleName: keeperRole.roleName,
      trust: [trustRole(this, keeperRole.trustedRoleArn)],
    });
    claimAgreedName(keeper, keeperRole.roleName, region);
    for (const statement of keeperNodeStatements(this, clusterName, region)) keeper.addToPolicy(statement);

    const { issuerUrl } = handoff;
    if (issuerUrl) this.workloadIdentity = new WorkloadIdentity(this, "workload-identity", { issuerUrl, region });

    const secret = (secretArn: string): SecretReference =>
      new SecretReference({ secretArn, region, kmsKeyArn: secrets.kmsKeyArn });
    this.kubeconfig = secret(secrets.kubeconfigArn);
    const { kubernetesVersion, podCidr, serviceCidr, forwards, pauseImage } = handoff;
    this.nodes = new ClusterNodes(this, "nodes", {
      ...props.nodes,
      network,
      cni: handoff.cni,
      route: this.link,
      contract: {
        clusterName,
        kubernetesVersion,
        forwards,
        pauseImage,
        ranges: { podCidr, serviceCidr },
        secret: secret(secrets.joinArn),
        cloudController: "cloud-controller" in roles,
        ready: [...this.controllerRoles.ready, keeper.policy],
      },
    });

    const cloudController = this.controllerRoles.roles["cloud-controller"];
    if (!cloudController) return;
    const inTheirWay = [...network.ready, this.nodes.securityGroup.resource];
    const place = { clusterName, account: handoff.account, region };
    dependOn(cloudController.resource, [removeBalancersOnDestroy(this, place, inTheirWay)]);
  }

  /** Adds EC2 instances that join the cluster. */
  public addNodePool(id: string, options: NodePoolOptions): NodePool {
    return this.nodes.addNodePool(id, options);
  }

  /** Describes machines of your own that join the cluster. */
  public addMachineClass(name: string, options?: MachineClassOptions): MachineClass {
    return this.nodes.addMachineClass(name, options);
  }

  /** Gives a service account in the cluster a role of this account, with no permissions yet. */
  public addServiceAccountRole(id: string, options: ServiceAccountRoleOptions): ServiceAccountRole {
    if (this.workloadIdentity) return this.workloadIdentity.addRole(id, options);
    throw new ConfigError(
      this,
      `the role "${id}" needs an issuer, and the handoff has none. Ask the platform team to set workloadIdentity.`,
    );
  }

  /** A shell command that prints the team's kubeconfig. */
  public get kubeconfigCommand(): string {
    return this.kubeconfig.readCommand;
  }

  /** Lets a role of this account read the team's kubeconfig. */
  public grantAdmin(grantee: IGrantable): void {
    checkArguments(this, "SharedCluster.grantAdmin", grantee);
    this.kubeconfig.grantRead(grantee);
  }

  /** In any other account or region the stack would deploy, and its nodes would never join. */
  private requirePlace({ account, region }: Handoff): void {
    const actual = this.network.region;
    const wrongRegion = `the handoff is for ${region}, but the network is in ${actual}. Move the network, or ask for a share in its region.`;
    const wrongAccount = `the handoff is for the account ${account}, but this is ${expr`self.account_id`}. Use that account's credentials.`;
    refuse(this, [!Token.isUnresolved(actual) && actual !== region && wrongRegion]);
    new DataAwsCallerIdentity(this, "caller", {
      lifecycle: {
        postcondition: [
          planCheck(this, expr`self.account_id == ${account}`, wrongAccount),
          planCheck(this, expr`self.account_id != "" && ${actual} == ${region}`, wrongRegion),
        ],
      },
    });
  }
}
