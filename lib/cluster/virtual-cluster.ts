import { Construct } from "constructs";
import { Keeper } from "../addons/keeper/keeper";
import { Teardown } from "../addons/teardown/teardown";
import { ControlPlane } from "../control-plane/control-plane";
import { resolveDns } from "../control-plane/dns/options";
import type { IControlPlane } from "../control-plane/types";
import { resolveImages } from "../core/images";
import type { KubernetesObject } from "../core/kubernetes";
import { uniqueName } from "../core/names";
import { Endpoint } from "../endpoint/endpoint";
import { HostNamespace } from "../host/host-namespace";
import type { IGrantable } from "../identity/policy";
import { Network } from "../network/network";
import type { INetwork } from "../network/types";
import { ClusterNodes } from "../nodes/cluster-nodes";
import type { NodePool } from "../nodes/node-pool";
import type { NodePoolOptions } from "../nodes/pool-options";
import { Certificates } from "../pki/certificates";
import { type VirtualClusterProps, resolveSettings } from "./props";

/** Short enough for every name that is made from it. */
const NAME_LENGTH = 32;

/** A Kubernetes cluster whose control plane is pods on a host, and whose nodes run in a network of its own. */
export class VirtualCluster extends Construct {
  /** The name of its namespace on the host, and the value of its tags in AWS. */
  public readonly clusterName: string;
  public readonly network: INetwork;
  public readonly namespace: HostNamespace;
  public readonly endpoint: Endpoint;
  public readonly controlPlane: IControlPlane;
  public readonly keeper: Keeper;
  public readonly nodes: ClusterNodes;
  public readonly teardown: Teardown;

  constructor(scope: Construct, id: string, props: VirtualClusterProps) {
    super(scope, id);
    const settings = resolveSettings(this, props);
    const { host, controlPlane = ControlPlane.nested(), certificates = Certificates.generated() } = props;
    const images = resolveImages(this, settings.kubernetesVersion, props.images);

    this.clusterName = uniqueName(this, NAME_LENGTH);
    this.network = props.network ?? new Network(this, "network", { region: props.region ?? host.region });
    const namespace = (this.namespace = new HostNamespace(this, "host", {
      host,
      name: this.clusterName,
      podSecurity: controlPlane.podSecurity,
    }));
    const endpoint = (this.endpoint = new Endpoint(this, "endpoint", { ...props.endpoint, namespace }));
    this.controlPlane = controlPlane.bind(this, "control-plane", {
      ...settings,
      namespace,
      endpoint,
      images,
      certificates,
      dns: resolveDns(this, images.coreDns, props.dns),
      cloudController: false,
      defaultStorageClass: false,
    });
    this.keeper = new Keeper(this, "keeper", {
      ...props,
      namespace,
      images,
      controlPlane: this.controlPlane,
      url: endpoint.url,
      region: this.network.region,
    });

    const { clusterName, network } = this;
    this.nodes = new ClusterNodes(this, "nodes", { ...props.nodes, clusterName, network, cni: settings.cni });
    const route = endpoint.connect("nodes", network, this.nodes.securityGroup);
    this.nodes.bind({
      clusterName,
      kubernetesVersion: settings.kubernetesVersion,
      hostname: route.hostname,
      route,
      ranges: settings,
      forwards: this.controlPlane.nodeForwards,
      secret: this.keeper.joinSecret,
      pauseImage: images.pause,
      cloudController: false,
      ready: [...route.ready, this.keeper.ready],
    });

    this.teardown = new Teardown(this, "teardown", { ...props.teardown, namespace, keeper: this.keeper });
    this.teardown.runBeforeRemovalOf([...network.ready, ...route.ready]);
    this.nodes.onPool((pool) => this.teardown.runBeforeRemovalOf(pool.groups));
  }

  /** Adds EC2 instances that join the cluster. */
  public addNodePool(id: string, options: NodePoolOptions): NodePool {
    return this.nodes.addNodePool(id, options);
  }

  /** A shell command that prints the admin kubeconfig. */
  public get kubeconfigCommand(): string {
    return this.keeper.kubeconfig.readCommand;
  }

  /** Lets a role read the admin kubeconfig. */
  public grantAdmin(grantee: IGrantable): void {
    this.keeper.kubeconfig.grantRead(grantee);
  }

  /** Keeps objects in the cluster: applied, updated, and deleted once no longer listed. */
  public addManifests(...manifests: KubernetesObject[]): void {
    this.keeper.addManifests(manifests);
  }
}
