import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import type { IControlPlane } from "../../control-plane/types";
import { refuse, requireLiterals } from "../../core/errors";
import type { ImageOptions } from "../../core/images";
import { architectureOf } from "../../core/instance-types";
import { expr } from "../../core/terraform";
import { type Locate, type Problem, explain, formatPath, problemIf, under } from "../../core/value-path";
import type { EndpointRoute } from "../../endpoint/types";
import type { IHostCluster } from "../../host/types";
import type { ClusterNodes } from "../../nodes/cluster-nodes";
import { type NodeOptions, requireLiteralKeys } from "../../nodes/node-options";
import type { NodeTemplateOptions } from "../../nodes/node-template";
import { PLATFORM_NAMESPACE } from "../platform/prerequisite";
import { ownPool } from "./as-node-pools";
import { DEFAULT_INSTANCE_TYPES, selectTypes } from "./instance-types";
import { NodeLauncher } from "./launcher";
import { NodeProvider } from "./node-provider";
import { type AnyPoolOptions, type DynamicPoolOptions, type StaticPoolOptions, poolProblems } from "./pool-options";
import type { IAutoNodesClient } from "./requirement";

export interface AutoNodesOptions extends NodeTemplateOptions {
  /** @default - one that the stack's clusters on this host share, with Pod Identity */
  readonly provider?: NodeProvider;
}

export interface AutoNodesProps extends AutoNodesOptions {
  readonly host: IHostCluster;
  readonly controlPlane: IControlPlane;
  readonly nodes: ClusterNodes;
  readonly route: EndpointRoute;
  readonly images?: ImageOptions;
  /** Told of the resource with whose removal the Platform ends the cluster's nodes. */
  readonly onLaunching?: (registration: ITerraformDependable) => void;
}

/** Where a pool was written, if not in code. */
export interface PoolOrigin {
  readonly locate: Locate;
  /** What vCluster would have told every node. */
  readonly nodeOptions?: NodeOptions;
}

interface Link {
  readonly provider: NodeProvider;
  readonly launcher: NodeLauncher;
  readonly pools: Record<"static" | "dynamic", object[]>;
}

/**
 * Pools in vCluster's terms. The Platform launches their nodes one by one; on an engine without a Platform each
 * becomes a node pool.
 */
export class AutoNodes extends Construct {
  private readonly names = new Set<string>();
  private link?: Link;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AutoNodesProps,
  ) {
    super(scope, id);
  }

  /** The launch templates and the role that the Platform uses, once there is a pool for it. */
  public get launcher(): NodeLauncher | undefined {
    return this.link?.launcher;
  }

  /** Adds a fixed number of nodes. */
  public addStaticPool(name: string, options: StaticPoolOptions, origin?: PoolOrigin): void {
    this.add("static", name, { ...options, quantity: options.quantity }, origin);
  }

  /** Adds nodes that come and go with the pods that need them. */
  public addDynamicPool(name: string, options: DynamicPoolOptions = {}, origin?: PoolOrigin): void {
    this.add("dynamic", name, options, origin);
  }

  private add(kind: keyof Link["pools"], name: string, options: AnyPoolOptions, origin?: PoolOrigin): void {
    const { requirements = [], labels, limits, ...rest } = options;
    const { controlPlane, nodes, provider, image, diskGiB, role, tags, launchTemplate } = this.props;
    const template = { image, diskGiB, role, tags, launchTemplate };
    const locate = origin?.locate ?? ((path) => `pool "${name}": ${formatPath(path)}`);
    const check = (problems: readonly Problem[]): void => refuse(this, explain(problems, locate));
    requireLiterals(this, { "a pool's name": name, requirements, limits });
    requireLiteralKeys(this, options);
    requireLiterals(this, { requirements: requirements.map(Object.values), budgets: rest.disruption?.budgets });

    const { instanceTypes, problems } = selectTypes(requirements, provider?.instanceTypes ?? DEFAULT_INSTANCE_TYPES);
    check([
      ...problemIf(this.names.has(name), "name", `is "${name}", like another pool's. Rename one.`),
      ...poolProblems(name, options),
      ...under("requirements", problems),
    ]);
    this.names.add(name);

    if (!controlPlane.autoNodes) {
      const pool = ownPool(instanceTypes, options);
      check(pool.problems);
      const taints = [...(origin?.nodeOptions?.taints ?? []), ...(options.taints ?? [])];
      nodes.addNodePool(name, { ...template, ...origin?.nodeOptions, ...pool.options, taints });
      return;
    }
    const link = (this.link ??= this.connect(controlPlane.autoNodes));
    for (const type of instanceTypes) {
      link.provider.offer(type, nodes.network.region);
      link.launcher.allow(architectureOf(type));
    }
    link.pools[kind].push({
      name,
      ...rest,
      // Spelled out, so that a type which another pool adds to the provider never ends up in this one.
      nodeTypeSelector: [{ property: "instance-type", operator: "In", values: instanceTypes }],
      nodeLabels: labels,
      limits: limits && Object.fromEntries(Object.entries(limits).map(([resource, it]) => [resource, asText(it)])),
    });
  }

  private connect(client: IAutoNodesClient): Link {
    const { host, images } = this.props;
    const { platformNamespace: namespace } = client;
    const id = namespace === PLATFORM_NAMESPACE ? "node-provider" : `node-provider-${namespace}`;
    const provider =
      this.props.provider ??
      (host.node.tryFindChild(id) as NodeProvider | undefined) ??
      new NodeProvider(host, id, { host, images, namespace });
    const launcher = new NodeLauncher(this, "launcher", { ...this.props, principalArn: provider.principalArn });
    const pools = { static: [], dynamic: [] };
    const needs = [provider.release, ...launcher.ready, ...this.props.route.ready];
    client.addProvider({ provider: provider.providerName, properties: launcher.properties, ...pools }, needs);
    this.props.onLaunching?.(client.registration(provider.host));
    return { provider, launcher, pools };
  }
}

function asText(value: number | string | undefined): string | undefined {
  return Token.isUnresolved(value) ? expr`tostring(${value})` : value?.toString();
}
