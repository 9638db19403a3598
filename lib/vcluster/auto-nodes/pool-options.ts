import { Token } from "cdktf";
import { DNS_LABEL } from "../../contracts/names";
import { notOneOf, suggest } from "../../core/spelling";
import { type Path, type Problem, problemIf, under } from "../../core/value-path";
import { TAINT_EFFECTS, type Taint, pairProblems, repeatsTaint } from "../../nodes/node-options";
import { parseQuantity } from "../../core/quantity";

/** What can be said of any Auto Nodes pool. */
export interface AutoPoolOptions {
  /**
   * Conditions that a node's type must meet, on `instance-type` or `kubernetes.io/arch`.
   * @default - any of the provider's instance types
   */
  readonly requirements?: readonly {
    /** What is compared, like `instance-type`. */
    readonly property: string;
    /**
     * How it is compared.
     * @default "In"
     */
    readonly operator?: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
    /**
     * The one value to compare with.
     * @default - those in `values`
     */
    readonly value?: string;
    /**
     * Several values to compare with.
     * @default - the one in `value`
     */
    readonly values?: readonly string[];
  }[];
  /**
   * The labels of its nodes.
   * @default - none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * The taints of its nodes.
   * @default - none
   */
  readonly taints?: readonly Taint[];
  /**
   * How long a node may drain, like `"10m"` or `"Never"`.
   * @default "30s"
   */
  readonly terminationGracePeriod?: string;
  /**
   * A `NodeProfile` of the Platform.
   * @default - none
   */
  readonly profile?: string;
}

/** An Auto Nodes pool of a fixed size. */
export interface StaticPoolOptions extends AutoPoolOptions {
  /** How many nodes there are. */
  readonly quantity: number;
}

/** An Auto Nodes pool that grows and shrinks with its pods. */
export interface DynamicPoolOptions extends AutoPoolOptions {
  /** The most that the pool's nodes add up to, as Kubernetes quantities. @default - no limit */
  readonly limits?: {
    /**
     * Processors, like `100`.
     * @default - no limit
     */
    readonly cpu?: number | string;
    /**
     * Memory, like `"200Gi"`.
     * @default - no limit
     */
    readonly memory?: string;
    /**
     * How many nodes.
     * @default - no limit; on the nested engine, 100 if there is no other
     */
    readonly nodes?: number | string;
    readonly [resource: string]: number | string | undefined;
  };
  /** When Karpenter may remove nodes. @default - 30 seconds after one is empty or underused */
  readonly disruption?: {
    /**
     * Which nodes it may remove.
     * @default "WhenEmptyOrUnderutilized"
     */
    readonly consolidationPolicy?: "WhenEmpty" | "WhenEmptyOrUnderutilized";
    /**
     * How long it waits first, like `"5m"` or `"Never"`.
     * @default "30s"
     */
    readonly consolidateAfter?: string;
    /**
     * How many nodes may go at once.
     * @default - vCluster's
     */
    readonly budgets?: readonly {
      /** A number or a share, like `"5"` or `"20%"`. */
      readonly nodes: string;
      /**
       * When the budget begins to hold, in cron's syntax.
       * @default - it always holds
       */
      readonly schedule?: string;
      /**
       * How long it then holds, like `"1h30m"`.
       * @default - it always holds
       */
      readonly duration?: string;
    }[];
  };
  /**
   * The age at which a node is replaced, like `"720h"` or `"Never"`.
   * @default - vCluster's
   */
  readonly expireAfter?: string;
  /**
   * From 1 to 100. Pools of more weight are tried first.
   * @default - it is tried after those that have one
   */
  readonly weight?: number;
}

export type Requirement = NonNullable<AutoPoolOptions["requirements"]>[number];
export type PoolLimits = NonNullable<DynamicPoolOptions["limits"]>;
export type AnyPoolOptions = Partial<StaticPoolOptions> & DynamicPoolOptions;

const DURATION = /^((\d+[smh])+|Never)$/;
const RESOURCES = ["cpu", "memory", "nodes", "pods", "ephemeral-storage"];

/** Karpenter would refuse these out of sight, inside the running cluster. */
export function poolProblems(name: string, options: AnyPoolOptions): Problem[] {
  const { quantity, weight, labels = {}, taints = [], limits = {}, disruption = {} } = options;
  const duration = 'Write a duration like "30s", "1h30m" or "Never".';
  return [
    ...mismatch(["name"], name, DNS_LABEL, 'Use lower-case letters, digits and "-".'),
    ...("quantity" in options
      ? mismatch(["quantity"], quantity ?? "", /^\d+$/, "Give a whole number, 0 or more.")
      : []),
    ...mismatch(["weight"], weight, /^([1-9]\d?|100)$/, "Give a whole number from 1 to 100."),
    ...mismatch(["terminationGracePeriod"], options.terminationGracePeriod, DURATION, duration),
    ...mismatch(["expireAfter"], options.expireAfter, DURATION, duration),
    ...Object.entries(labels).flatMap(([key, value]) => pair(["labels"], key, value)),
    ...taints.flatMap((taint, index) => [
      ...pair(["taints", index], taint.key, taint.value ?? ""),
      ...notOneOf(["taints", index, "effect"], taint.effect ?? "", TAINT_EFFECTS),
      ...problemIf(
        repeatsTaint(taint, index, taints),
        ["taints", index],
        "repeats another's key and effect. Remove one.",
      ),
    ]),
    ...Object.entries(limits).flatMap(([resource, limit]) =>
      under(["limits", resource], limitProblems(resource, limit)),
    ),
    ...under("disruption", [
      ...notOneOf(["consolidationPolicy"], disruption.consolidationPolicy, ["WhenEmpty", "WhenEmptyOrUnderutilized"]),
      ...mismatch(["consolidateAfter"], disruption.consolidateAfter, DURATION, duration),
      ...(disruption.budgets ?? []).flatMap(({ nodes, schedule, duration: window }, index) =>
        under(
          ["budgets", index],
          [
            ...mismatch(["nodes"], nodes, /^((100|\d\d?)%|\d+)$/, 'Write a number or a share, like "5" or "20%".'),
            ...mismatch(["duration"], window, /^(?=.)(\d+h)?(\d+m)?$/, 'Write hours and minutes, like "1h30m".'),
            ...problemIf(!schedule !== !window, [], "has only one of schedule and duration. Give both, or neither."),
          ],
        ),
      ),
    ]),
  ];
}

function limitProblems(resource: string, limit: number | string | undefined): Problem[] {
  if (limit === undefined || Token.isUnresolved(limit)) return [];
  if (!RESOURCES.includes(resource) && !/\/|^hugepages-/.test(resource)) {
    return problemIf(true, [], `is not a resource. ${suggest(resource, RESOURCES)}`);
  }
  const amount = parseQuantity(String(limit));
  if (amount === undefined) return problemIf(true, [], `is "${limit}". Write a quantity, like 64 or 256Gi.`);
  return problemIf(
    resource === "memory" && amount > 0 && amount < 2 ** 20,
    [],
    `is ${amount} bytes. Add a unit, like Gi.`,
  );
}

function pair(path: Path, key: string | undefined, value: string): Problem[] {
  return pairProblems("", key ?? "", value).flatMap((message) => problemIf(message, path, String(message).trim()));
}

function mismatch(path: Path, value: string | number | undefined, pattern: RegExp, advice: string): Problem[] {
  const wrong = value !== undefined && !Token.isUnresolved(value) && !pattern.test(String(value));
  return problemIf(wrong, path, `is "${value}". ${advice}`);
}
