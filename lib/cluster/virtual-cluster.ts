import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { Issuer, trustIssuer } from "../access/issuer";
import type { ServiceAccountRole, ServiceAccountRoleOptions } from "../access/workload-identity";
import { addControllers } from "../addons/controllers";
import { Backups } from "../backups/backups";
import type { Handoff } from "../contracts/handoff";
import type { KubernetesList, KubernetesObject } from "../contracts/objects";
import { checkArguments } from "../core/check-arguments";
import { ConfigError } from "../core/errors";
import { tagAll } from "../core/tags";
import { warnOfEndedSupport } from "../core/version-checks";
import { Endpoint } from "../endpoint/endpoint";
import type { IGrantable } from "../identity/policy";
import { Keeper } from "../keeper/keeper";
import { hostTaggingStatements } from "../keeper/tagging";
import { Teardown } from "../keeper/teardown";
import { Network } from "../network/network";
import type { INetwork } from "../network/types";
import { ClusterNodes } from "../nodes/cluster-nodes";
import type { MachineClass, MachineClassOptions } from "../nodes/machines/machine-class";
import { nodeRanges } from "../nodes/node-demand";
import type { NodePool } from "../nodes/node-pool";
import type { NodePoolOptions } from "../nodes/pool-options";
import { AutoNodes } from "../vcluster/auto-nodes/auto-nodes";
import type { VClusterYaml } from "../vcluster/yaml/vcluster-yaml";
import { HostNamespace } from "../workloads/host-namespace";
import { Addons } from "./addons";
import { fromVClusterYaml } from "./from-vcluster-yaml";
import { planCluster } from "./plan";
import type { VClusterYamlProps, VirtualClusterProps } from "./props";
import { Safeguards } from "./safeguards";
import { Share, teamKeeperRoleArn } from "./share";

interface OwnNodes {
  readonly nodes: ClusterNodes;
  readonly autoNodes: AutoNodes;
}

/** A Kubernetes cluster whose control plane is pods on a host, and whose nodes run in a network of their own. */
export class VirtualCluster extends Construct {
  /** The cluster that a `vcluster.yaml` describes. It runs on vCluster, unless `controlPlane` says otherwise. */
  public static fromVClusterYaml(scope: Construct, id: string, props: VClusterYamlProps): VirtualCluster {
    checkArguments([scope, id], "VirtualCluster.fromVClusterYaml", props);
    return fromVClusterYaml(scope, id, props, (merged, file) => {
      // A network that the file asks for stands beside the cluster.
      if (merged.network instanceof Network && !props.network) tagAll(merged.network, props.tags);
      return new VirtualCluster(scope, id, merged, file);
    });
  }

  /** The name of its namespace on the host, and the value of its tags in AWS. */
  public readonly clusterName: string;
  /** Its namespace on the host. */
  public readonly namespace: HostNamespace;
  /** Its load balancer. */
  public readonly endpoint: Endpoint;
  /** What runs its API. */
  public readonly controlPlane: {
    /** Its workloads on the host, such as `api-server` and `etcd`, or the release `vcluster`. */
    readonly resources: Readonly<Record<string, TerraformResource>>;
  };
  /** The pod that applies its manifests and renews its credentials. */
  public readonly keeper: Keeper;
  /** Its controllers and its token issuer. */
  public readonly addons: Addons;
  /** What the team's stack is made from, if the cluster has `sharedWith`. Put it in an output. */
  public readonly handoff?:
    | Handoff
    | (Pick<Handoff, "version" | "clusterName"> & {
        /** It stands in place of the rest once the share has ended. */
        readonly withdrawn: true;
      });
  private readonly own?: OwnNodes;

  constructor(scope: Construct, id: string, props: VirtualClusterProps);
  /** @internal */
  constructor(scope: Construct, id: string, props: VirtualClusterProps, file: VClusterYaml);
  constructor(scope: Construct, id: string, props: VirtualClusterProps, file?: VClusterYaml) {
    super(scope, id);
    checkArguments(this, "VirtualCluster", props);
    const { host } = props;
    const plan = planCluster(this, props);
    const { clusterName, region, engine, settings, access, share } = plan;
    const { kubernetesVersion, podCidr, serviceCidr, images } = settings;
    warnOfEndedSupport(this, kubernetesVersion);
    tagAll(this, props.tags);

    const place = share ?? props.network ?? new Network(this, "network", { region });
    const namespace = new HostNamespace(this, "host", {
      host,
      name: clusterName,
      podSecurity: engine.podSecurity,
      memoryGiB: props.controlPlaneMemoryGiB,
      placement: props.placement,
    });
    new Safeguards(this, "safeguards", {
      namespace,
      region,
      kubernetesVersion,
      podCidr,
      serviceCidr,
      engine: engine.name,
      deletionProtection: plan.deletionProtection,
      versionNamed: props.kubernetesVersion !== undefined,
      sourceFile: file?.path,
      endpoint: props.endpoint ?? {},
      loadBalancers: plan.controllers.cloudController?.loadBalancers ?? false,
      restoreFrom: plan.backups.restoreFrom,
    });
    const endpoint = new Endpoint(this, "endpoint", { ...props.endpoint, namespace });

    // The API server must know the issuer's URL, and the other add-ons need the keeper, which comes after it.
    const addons = new Construct(this, "addons");
    const issuer =
      access.issuer && new Issuer(addons, "issuer", { ...access.issuer, clusterName, region: host.region });
    const authentication = { serviceAccountIssuer: issuer?.url, oidc: access.oidc };
    const { controlPlane, provisioner } = engine.create(
      this,
      "control-plane",
      { ...settings, namespace, endpoint, authentication },
      file,
    );
    const keeper = new Keeper(this, "keeper", {
      ...plan.keeper,
      namespace,
      controlPlane,
      region,
      image: images.keeper,
      url: endpoint.url,
      nodeRoleArn: share && teamKeeperRoleArn(this, clusterName, share),
    });
    keeper.addChore("tags", { hostRegion: host.region, hostGroupId: endpoint.securityGroup.securityGroupId });
    for (const statement of hostTaggingStatements(namespace)) keeper.role.addToPolicy(statement);
    const controllers = addControllers(addons, {
      plan: plan.controllers,
      namespace,
      keeper,
      images,
      kubernetesVersion,
      maxNodes: settings.cni === "flannel" ? nodeRanges(podCidr) - 1 : undefined,
      nodes: place,
    });
    const workloadIdentity = issuer && trustIssuer(addons, issuer, keeper, region);
    keeper.addObjects(access.bindings);
    new Backups(this, "backups", { ...plan.backups, namespace, controlPlane, keeper, region });
    const teardown = new Teardown(this, "teardown", { ...plan.teardown, namespace, keeper });
    const running = Object.values(controllers).map(({ resource }) => resource);
    teardown.runBeforeRemovalOf(running);

    this.clusterName = clusterName;
    this.namespace = namespace;
    this.endpoint = endpoint;
    this.controlPlane = controlPlane;
    this.keeper = keeper;
    this.addons = { ...controllers, issuer, workloadIdentity };

    const joining = { clusterName, kubernetesVersion, forwards: controlPlane.nodeForwards, pauseImage: images.pause };
    if ("accountId" in place) {
      const controllerRoles = Object.fromEntries(Object.values(controllers).map((it) => [it.name, it.agreedRole]));
      const facts = { ...joining, podCidr, serviceCidr, cni: settings.cni, issuerUrl: issuer?.url, controllerRoles };
      this.handoff = new Share(this, "share", { ...place, endpoint, keeper, facts }).handoff;
      return;
    }
    const route = endpoint.connect("nodes", place);
    const nodes = new ClusterNodes(this, "nodes", {
      ...props.nodes,
      network: place,
      cni: settings.cni,
      route,
      contract: {
        ...joining,
        ranges: { podCidr, serviceCidr },
        secret: keeper.joinSecret,
        cloudController: settings.cloudController,
        ready: [keeper.ready, ...running],
      },
      onPool: (pool) => teardown.runBeforeRemovalOf(pool.groups),
    });
    teardown.runBeforeRemovalOf([...place.ready, ...route.ready]);
    const { provider, ...template } = props.autoNodes ?? {};
    const autoNodes = new AutoNodes(this, "auto-nodes", {
      provisioner,
      provider,
      template,
      host,
      nodes,
      route,
      images: settings.imageOptions,
      onLaunching: (registration) => teardown.runBeforeRemovalOf([registration]),
    });
    this.own = { nodes, autoNodes };
  }

  /** The nodes' security group, pools and machines. */
  public get nodes(): ClusterNodes {
    return this.ownNodes.nodes;
  }

  /** Pools in vCluster's terms: its Platform launches their nodes or, on another engine, they become node pools. */
  public get autoNodes(): AutoNodes {
    return this.ownNodes.autoNodes;
  }

  /** The VPC that the nodes run in. */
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
  public addManifests(...manifests: (KubernetesObject | KubernetesList)[]): void {
    this.keeper.addManifests(manifests);
  }

  /** Gives a service account in the cluster an IAM role, with no permissions yet. It needs `workloadIdentity`. */
  public addServiceAccountRole(id: string, options: ServiceAccountRoleOptions): ServiceAccountRole {
    if (this.addons.workloadIdentity) return this.addons.workloadIdentity.addRole(id, options);
    throw new ConfigError(
      this,
      `the role "${id}" needs the cluster's issuer to be published. Set workloadIdentity: true.`,
    );
  }

  /** Lets a role read the admin kubeconfig, and the keeper's report. */
  public grantAdmin(grantee: IGrantable): void {
    this.keeper.kubeconfig.grantRead(grantee);
    this.keeper.reportLog.grant(grantee, "logs:GetLogEvents");
  }

  private get ownNodes(): OwnNodes {
    if (this.own) return this.own;
    throw new ConfigError(this, "sharedWith puts the nodes in the team's account. Add them to its SharedCluster.");
  }
}
