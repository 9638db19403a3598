import { Construct } from "constructs";
import { API_PORT } from "../contracts/ports";
import { clusterTags } from "../contracts/tags";
import { ConfigError, choiceProblem, refuse, requireLiterals } from "../core/errors";
import { ANYWHERE, NODE_PORTS, type Port } from "../network/ports";
import { type Peer, SecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import type { JoinContract } from "./join-contract";
import { MachineClass, type MachineClassOptions } from "./machines/machine-class";
import { MachineRegistry } from "./machines/registry";
import { NodePool } from "./node-pool";
import type { NodePoolOptions } from "./pool-options";

/** What nodes say to each other. With the user's own CNI we cannot know. */
const BETWEEN_NODES: Readonly<Record<ClusterNodesProps["cni"], Record<string, Port>>> = {
  flannel: NODE_PORTS,
  none: { all: { protocol: "all" } },
};

export interface ClusterNodesOptions {
  /**
   * What nodes and their pods may dial, beside each other: anything; HTTPS and the control plane's ports, anywhere;
   * or those ports inside the VPC and at S3, which needs an internal endpoint. Add more with `securityGroup.allowTo`.
   * @default "all"
   */
  readonly outbound?: "all" | "https" | "vpc";
  /** Where all pools and machines get their software, unless they say otherwise. */
  readonly software?: NodePoolOptions["software"];
}

export interface ClusterNodesProps extends ClusterNodesOptions {
  readonly clusterName: string;
  readonly network: INetwork;
  readonly cni: "flannel" | "none";
}

/** The nodes of one cluster in one network. */
export class ClusterNodes extends Construct {
  public readonly network: INetwork;
  /** The one group with the cluster's tag, which the cloud controller opens to load balancers. */
  public readonly securityGroup: SecurityGroup;
  private readonly added: NodePool[] = [];
  private readonly listeners: ((pool: NodePool) => void)[] = [];
  private bound?: JoinContract;
  private registry?: MachineRegistry;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ClusterNodesProps,
  ) {
    super(scope, id);
    const { network, outbound = "all" } = props;
    requireLiterals(this, { outbound });
    refuse(this, [choiceProblem("outbound", outbound, ["all", "https", "vpc"])]);

    this.network = network;
    const group = (this.securityGroup = new SecurityGroup(this, "security", {
      network,
      description: "Nodes of a cluster",
      tags: clusterTags(props.clusterName),
    }));
    if (outbound === "all") group.allowTo("anywhere", ANYWHERE, { protocol: "all" });
    this.connect("nodes", group);
  }

  /** Says how nodes join. It comes after the constructor, since the way to the endpoint needs the security group. */
  public bind(contract: JoinContract): void {
    this.bound = contract;
    const { outbound = "all" } = this.props;
    if (outbound === "all") return;
    refuse(this, [
      outbound === "vpc" &&
        contract.route.kind !== "privateLink" &&
        `outbound "vpc" leaves nodes no way to an endpoint on the internet. Make the endpoint internal, or use "https".`,
    ]);
    const peer = outbound === "vpc" ? { cidr: this.network.cidr } : ANYWHERE;
    for (const port of new Set([API_PORT, ...contract.forwards.map((forward) => forward.endpointPort)])) {
      this.securityGroup.allowTo(`tcp-${port}`, peer, { protocol: "tcp", port });
    }
    // ECR serves image layers from S3.
    const { s3PrefixListId: prefixListId } = this.network;
    if (outbound === "vpc" && prefixListId)
      this.securityGroup.allowTo("s3", { prefixListId }, { protocol: "tcp", port: 443 });
  }

  public get contract(): JoinContract {
    if (!this.bound) throw new ConfigError(this, "the nodes have no cluster to join yet. Call bind first.");
    return this.bound;
  }

  public get pools(): readonly NodePool[] {
    return this.added;
  }

  public addNodePool(id: string, options: NodePoolOptions): NodePool {
    const { contract, network, securityGroup } = this;
    const childId = this.freeId("pool", id);
    const { software = this.props.software } = options;
    const pool = new NodePool(this, childId, { ...options, software, poolName: id, contract, network, securityGroup });
    this.added.push(pool);
    for (const listener of this.listeners) listener(pool);
    return pool;
  }

  /** Calls the listener with each pool, those that come later too. */
  public onPool(listener: (pool: NodePool) => void): void {
    this.listeners.push(listener);
    for (const pool of this.added) listener(pool);
  }

  /** Describes machines outside EC2 that join the cluster. */
  public addMachineClass(name: string, options: MachineClassOptions = {}): MachineClass {
    const { contract } = this;
    const { podCidr, serviceCidr } = contract.ranges;
    const registry = (this.registry ??= new MachineRegistry({ podCidr, serviceCidr }, (rule, cidr) => {
      this.connect(rule, { cidr });
      contract.route.allowFrom?.(rule, { cidr });
    }));
    const { software = this.props.software } = options;
    const props = { ...options, software, name, contract, registry, region: this.network.region };
    return new MachineClass(this, this.freeId("class", name), props);
  }

  /** Opens what nodes say to each other, to and from a peer. */
  private connect(name: string, peer: Peer): void {
    const { cni, outbound = "all" } = this.props;
    for (const [flow, port] of Object.entries(BETWEEN_NODES[cni])) {
      this.securityGroup.allowFrom(`${name}-${flow}`, peer, port);
      if (outbound !== "all") this.securityGroup.allowTo(`${name}-${flow}`, peer, port);
    }
  }

  private freeId(kind: "pool" | "class", name: string): string {
    requireLiterals(this, { [`the name of a ${kind}`]: name });
    const id = `${kind}-${name}`;
    refuse(this, [this.node.tryFindChild(id) && `there is a ${kind} "${name}" already. Give this one another name.`]);
    return id;
  }
}
