import { Construct } from "constructs";
import { checkArguments } from "../../core/check-arguments";
import { refuse, requireLiterals } from "../../core/errors";
import { type Locate, type Problem, explain, formatPath, problemIf, under } from "../../core/value-path";
import { type NodeOptions, requireLiteralKeys } from "../../nodes/node-options";
import { DEFAULT_INSTANCE_TYPES, selectTypes } from "./instance-types";
import { type AnyPoolOptions, type DynamicPoolOptions, type StaticPoolOptions, poolProblems } from "./pool-options";
import type { AutoPool, Provisioner, ProvisionerProps } from "./provisioner";

export interface AutoNodesProps extends ProvisionerProps {
  readonly provisioner: Provisioner;
}

/** Where a pool was written, if not in code. */
export interface PoolOrigin {
  readonly locate: Locate;
  /** What vCluster would have told every node. */
  readonly nodeOptions?: NodeOptions;
}

/**
 * Pools in vCluster's terms. The Platform launches their nodes one by one; on an engine without a Platform each
 * becomes a node pool.
 */
export class AutoNodes extends Construct {
  private readonly names = new Set<string>();
  private readonly offered: readonly string[];
  private readonly provision: (pool: AutoPool) => void;

  /** @internal */
  constructor(scope: Construct, id: string, { provisioner, ...props }: AutoNodesProps) {
    super(scope, id);
    this.offered = props.provider?.instanceTypes ?? DEFAULT_INSTANCE_TYPES;
    this.provision = provisioner(this, props);
  }

  /** Adds a fixed number of nodes. */
  public addStaticPool(name: string, options: StaticPoolOptions): void {
    checkArguments(this, "AutoNodes.addStaticPool", name, options);
    this.addPool("static", name, { ...options, quantity: options.quantity });
  }

  /** Adds nodes that come and go with the pods that need them. */
  public addDynamicPool(name: string, options: DynamicPoolOptions = {}): void {
    checkArguments(this, "AutoNodes.addDynamicPool", name, options);
    this.addPool("dynamic", name, options);
  }

  /** @internal */
  public addPool(kind: AutoPool["kind"], name: string, options: AnyPoolOptions, origin?: PoolOrigin): void {
    const { requirements = [], limits, disruption } = options;
    const locate = origin?.locate ?? ((path) => `pool "${name}": ${formatPath(path)}`);
    const check = (problems: readonly Problem[]): void => refuse(this, explain(problems, locate));
    requireLiterals(this, { "a pool's name": name, requirements, limits });
    requireLiteralKeys(this, options);
    requireLiterals(this, { requirements: requirements.map(Object.values), budgets: disruption?.budgets });

    const { instanceTypes, problems } = selectTypes(requirements, this.offered);
    check([
      ...problemIf(this.names.has(name), "name", `is "${name}", like another pool's. Rename one.`),
      ...poolProblems(name, options),
      ...under("requirements", problems),
    ]);
    this.names.add(name);
    this.provision({ kind, name, options, instanceTypes, nodeOptions: origin?.nodeOptions, check });
  }
}
