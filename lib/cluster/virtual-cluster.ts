import { Construct } from "constructs";
import type { ServiceAccountRole, ServiceAccountRoleOptions } from "../access/workload-identity";
import { Addons } from "../addons/addons";
import { Backups } from "../backups/backups";
import type { Handoff, WithdrawnHandoff } from "../contracts/handoff";
import type { KubernetesObject } from "../contracts/objects";
import type { ControlPlaneSettings, IControlPlane } from "../control-plane/types";
import { ConfigError } from "../core/errors";
import { uniqueName } from "../core/names";
import { synthShortcuts } from "../core/shortcuts";
import { Endpoint } from "../endpoint/endpoint";
import type { IGrantable } from "../identity/policy";
import { Keeper } from "../keeper/keeper";
import { Teardown } from "../keeper/teardown";
import { Network } from "../network/network";
import type { INetwork } from "../network/types";
import { ClusterNodes } from "../nodes/cluster-nodes";
import type { MachineClass, MachineClassOptions } from "../nodes/machines/machine-class";
import type { NodePool } from "../nodes/node-pool";
import type { NodePoolOptions } from "../nodes/pool-options";
import { AutoNodes } from "../vcluster/auto-nodes/auto-nodes";
import { HostNamespace } from "../workloads/host-namespace";
import { ControlPlane } from "./control-plane";
import { type VClusterYamlProps, fromVClusterYaml } from "./from-vcluster-yaml";
import { resolveSettings } from "./plan";
import type { VirtualClusterProps } from "./props";
import { Safeguards } from "./safeguards";
import { Share } from "./share";

/** Short enough for every name that is made from it. */
const NAME_LENGTH = 32;

interface OwnNodes {
  readonly nodes: ClusterNodes;
  readonly autoNodes: AutoNodes;
}

/** A Kubernetes cluster whose control plane is pods on a host, and whose nodes run in a network of their own. */
export class VirtualCluster extends Construct {
  /** The cluster that a `vcluster.yaml` describes. It runs on vCluster, unless `controlPlane` says otherwise. */
  public static fromVClusterYaml(scope: Construct, id: string, props: VClusterYamlProps): VirtualCluster {
    return fromVClusterYaml(scope, id, props, (merged) => new VirtualCluster(scope, id, merged));
  }

  /** The name of its namespace on the host, and the value of its tags in AWS. */
  public readonly clusterName: string;
  public readonly namespace: HostNamespace;
  public readonly endpoint: Endpoint;
  public readonly controlPlane: IControlPlane;
  public readonly keeper: Keeper;
  /** Its scheduled backups, if the host names a store. */
  public readonly backups?: Backups;
  public readonly addons: Addons;
  public readonly teardown: Teardown;
  /** What the team's stack is made from, if the cluster has `sharedWith`. Put it in an output. */
  public readonly handoff?: Handoff | WithdrawnHandoff;
  private readonly own?: OwnNodes;

  constructor(scope: Construct, id: string, props: VirtualClusterProps) {
    super(scope, id);
    using _ = synthShortcuts(this);
    const resolved = resolveSettings(this, props);
    const { host, controlPlane: engine = ControlPlane.nested(), sharedWith } = props;
    const { images } = resolved;
    const clusterName = (this.clusterName = uniqueName(this, NAME_LENGTH));
    const region = props.network?.region ?? props.region ?? props.autoNodes?.provider?.region ?? host.region;
    const place = sharedWith
      ? new Share(this, "share", { ...sharedWith, clusterName, region })
      : (props.network ?? new Network(this, "network", { region }));

    const { podSecurity } = engine;
    const namespace = (this.namespace = new HostNamespace(this, "host", { host, name: clusterName, podSecurity }));
    new Safeguards(this, "safeguards", {
      ...props,
      ...resolved,
      namespace,
      region,
      engine: engine.name,
      versionNamed: props.kubernetesVersion !== undefined,
    });
    const endpoint = (this.endpoint = new Endpoint(this, "endpoint", { ...props.endpoint, namespace }));
    const addons = (this.addons = new Addons(this, "addons", {
      ...props,
      namespace,
      images,
      kubernetesVersion: resolved.kubernetesVersion,
      nodes: place,
    }));
    const settings = { ...resolved, ...addons.engineSettings, namespace, endpoint };
    const controlPlane = (this.controlPlane = engine.bind(this, "control-plane", settings));
    const keeper = (this.keeper = new Keeper(this, "keeper", {
      ...props,
      namespace,
      images,
      controlPlane,
      region,
      url: endpoint.url,
      nodeRoleArn: place instanceof Share ? place.keeperRoleArn : undefined,
    }));
    addons.install(keeper);
    this.backups = Backups.ifStored(this, "backups", { ...props, namespace, controlPlane, keeper });
    this.teardown = new Teardown(this, "teardown", { ...props.teardown, namespace, keeper });
    this.teardown.runBeforeRemovalOf(addons.ready);

    if (place instanceof Share) this.handoff = place.open({ settings, controlPlane, endpoint, keeper, addons });
    else this.own = this.connectNodes(place, settings, props);
  }

  /** The nodes' security group, pools and machines. */
  public get nodes(): ClusterNodes {
    return this.ownNodes.nodes;
  }

  /** Pools in vCluster's terms: its Platform launches their nodes or, on another engine, they become node pools. */
  public get autoNodes(): AutoNodes {
    return this.ownNodes.autoNodes;
  }

  public get network(): INetwork {
    return this.nodes.network;
  }

  /** A shell command that prints the admin kubeconfig. */
  public get kubeconfigCommand(): string {
    return this.keeper.kubeconfig.readCommand;
  }

  /** Adds EC2 instances that join the cluster. */
  public addNodePool(id: string, options: NodePoolOptions): NodePool {
    return this.nodes.addNodePool(id, options);
  }

  /** Describes machines of your own that join the cluster. */
  public addMachineClass(name: string, options?: MachineClassOptions): MachineClass {
    return this.nodes.addMachineClass(name, options);
  }

  /** Keeps objects in the cluster: applied, updated, and deleted once no longer listed. */
  public addManifests(...manifests: KubernetesObject[]): void {
    this.keeper.addManifests(manifests);
  }

  /** Gives a service account in the cluster an IAM role, with no permissions yet. It needs `workloadIdentity`. */
  public addServiceAccountRole(id: string, options: ServiceAccountRoleOptions): ServiceAccountRole {
    return this.addons.addServiceAccountRole(id, options);
  }

  /** Lets a role read the admin kubeconfig. */
  public grantAdmin(grantee: IGrantable): void {
    this.keeper.kubeconfig.grantRead(grantee);
  }

  private get ownNodes(): OwnNodes {
    if (this.own) return this.own;
    throw new ConfigError(this, "sharedWith puts the nodes in the team's account. Add them to its SharedCluster.");
  }

  private connectNodes(network: INetwork, settings: ControlPlaneSettings, props: VirtualClusterProps): OwnNodes {
    const { clusterName, controlPlane, keeper, teardown } = this;
    const nodes = new ClusterNodes(this, "nodes", { ...props.nodes, clusterName, network, cni: settings.cni });
    const route = this.endpoint.connect("nodes", network, nodes.securityGroup);
    nodes.bind({
      clusterName,
      kubernetesVersion: settings.kubernetesVersion,
      hostname: route.hostname,
      route,
      ranges: settings,
      forwards: this.controlPlane.nodeForwards,
      secret: keeper.joinSecret,
      pauseImage: settings.images.pause,
      cloudController: settings.cloudController,
      ready: [...route.ready, keeper.ready, ...this.addons.ready],
    });
    teardown.runBeforeRemovalOf([...network.ready, ...route.ready]);
    nodes.onPool((pool) => teardown.runBeforeRemovalOf(pool.groups));
    const autoNodes = new AutoNodes(this, "auto-nodes", {
      ...props.autoNodes,
      host: props.host,
      images: props.images,
      controlPlane,
      nodes,
      route,
      onLaunching: (registration) => teardown.runBeforeRemovalOf([registration]),
    });
    return { nodes, autoNodes };
  }
}
