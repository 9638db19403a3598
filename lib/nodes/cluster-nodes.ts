import { Construct } from "constructs";
import { API_PORT } from "../contracts/ports";
import { clusterTags } from "../contracts/tags";
import { checkArguments } from "../core/check-arguments";
import { refuse, requireLiterals } from "../core/errors";
import type { EndpointRoute } from "../endpoint/types";
import { ANYWHERE, NODE_PORTS, type Port } from "../network/ports";
import { type Peer, SecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import type { JoinContract } from "./join-contract";
import { MachineClass, type MachineClassOptions } from "./machines/machine-class";
import { MachineRegistry } from "./machines/registry";
import { NodeDemand } from "./node-demand";
import { NodePool } from "./node-pool";
import type { NodePoolOptions } from "./pool-options";

/** What nodes say to each other. With the user's own CNI we cannot know. */
const BETWEEN_NODES: Readonly<Record<ClusterNodesProps["cni"], Record<string, Port>>> = {
  flannel: NODE_PORTS,
  none: { all: { protocol: "all" } },
};

/** What holds for all of a cluster's pools and machines. */
export interface ClusterNodesOptions {
  /**
   * What nodes and their pods may dial, beside each other: anything; HTTPS and the control plane's ports, anywhere;
   * or those ports inside the VPC and at S3, which needs an internal endpoint. Add more with `securityGroup.allowTo`.
   * @default "all"
   */
  readonly outbound?: "all" | "https" | "vpc";
  /**
   * Where all pools and machines get their software, unless they say otherwise.
   * @default - the pinned releases, from their projects
   */
  readonly software?: NodePoolOptions["software"];
}

export interface ClusterNodesProps extends ClusterNodesOptions {
  readonly network: INetwork;
  readonly cni: "flannel" | "none";
  readonly route: EndpointRoute;
  /** The route gives the rest. */
  readonly contract: Omit<JoinContract, "route" | "hostname">;
  /** Told of each pool. */
  readonly onPool?: (pool: NodePool) => void;
}

/** The nodes of one cluster in one network. */
export class ClusterNodes extends Construct {
  /** The VPC that they run in. */
  public readonly network: INetwork;
  /** The one group with the cluster's tag, which the cloud controller opens to load balancers. */
  public readonly securityGroup: SecurityGroup;
  /** What a `NodePool` needs to join this cluster. */
  public readonly contract: JoinContract;
  private readonly added: NodePool[] = [];
  private registry?: MachineRegistry;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    private readonly props: ClusterNodesProps,
  ) {
    super(scope, id);
    const { network, route, contract, outbound = "all" } = props;
    refuse(this, [
      outbound === "vpc" &&
        route.kind !== "privateLink" &&
        `outbound "vpc" leaves nodes no way to an endpoint on the internet. Make the endpoint internal, or use "https".`,
    ]);

    this.network = network;
    const group = (this.securityGroup = new SecurityGroup(this, "security", {
      network,
      description: "Nodes of a cluster",
      tags: clusterTags(contract.clusterName),
    }));
    route.allowFrom?.("nodes", group);
    const demand = new NodeDemand(props.cni === "flannel" ? contract.ranges.podCidr : undefined);
    this.node.addValidation(demand);
    const ready = [...route.ready, ...contract.ready];
    this.contract = { ...contract, route, hostname: route.hostname, ready, demand };
    this.allowOutbound(outbound);
    this.connect("nodes", group);
  }

  /** The pools so far. */
  public get pools(): readonly NodePool[] {
    return this.added;
  }

  /** Adds EC2 instances that join the cluster. */
  public addNodePool(id: string, options: NodePoolOptions): NodePool {
    checkArguments([this, id], "ClusterNodes.addNodePool", options);
    const { contract, network, securityGroup } = this;
    const childId = this.freeId("pool", id);
    const { software = this.props.software } = options;
    const pool = new NodePool(this, childId, { ...options, software, poolName: id, contract, network, securityGroup });
    this.added.push(pool);
    this.props.onPool?.(pool);
    return pool;
  }

  /** Describes machines outside EC2 that join the cluster. */
  public addMachineClass(name: string, options: MachineClassOptions = {}): MachineClass {
    checkArguments(this, "ClusterNodes.addMachineClass", name, options);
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

  private allowOutbound(outbound: Required<ClusterNodesOptions>["outbound"]): void {
    const { securityGroup: group, network, contract } = this;
    if (outbound === "all") return group.allowTo("anywhere", ANYWHERE, { protocol: "all" });
    const peer = outbound === "vpc" ? { cidr: network.cidr } : ANYWHERE;
    for (const port of new Set([API_PORT, ...contract.forwards.map((forward) => forward.endpointPort)])) {
      group.allowTo(`tcp-${port}`, peer, { protocol: "tcp", port });
    }
    // ECR serves image layers from S3.
    const { s3PrefixListId: prefixListId } = network;
    if (outbound === "vpc" && prefixListId) group.allowTo("s3", { prefixListId }, { protocol: "tcp", port: 443 });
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
