import type { IValidation } from "constructs";
import { parseCIDR } from "ipaddr.js";
import { hasToken } from "../core/errors";
import type { Taint } from "./node-options";

/** Each node takes a range of this size from the pods' range. */
const NODE_PREFIX = 24;
/** Taints that CoreDNS tolerates, or that an agent lifts once it has started on the node. */
const HARMLESS = /^CriticalAddonsOnly$|not-ready$|^(startup|ignore)-taint\./;

export interface NodeGroup {
  /** How many nodes it always has. */
  readonly count: number;
  readonly taints?: readonly Taint[];
  /** Whether it starts a new node before it ends an old one. */
  readonly surges?: boolean;
}

/** How many nodes a pods' range holds. */
export function nodeRanges(podCidr: string): number {
  return 2 ** (NODE_PREFIX - parseCIDR(podCidr)[1]);
}

/** All the pools and machines of a cluster, for what can be judged only once the last is added. */
export class NodeDemand implements IValidation {
  private readonly groups: NodeGroup[] = [];

  /** `podCidr` is left out where the pod network may have ranges of its own. */
  constructor(private readonly podCidr?: string) {}

  public add(group: NodeGroup): void {
    this.groups.push(group);
  }

  public validate(): string[] {
    return [this.rangeProblem(), this.taintProblem()].filter((problem) => problem !== false);
  }

  private rangeProblem(): string | false {
    if (this.podCidr === undefined) return false;
    const nodes = this.groups.reduce((sum, { count }) => sum + (hasToken(count) ? 0 : count), 0);
    const surges = this.groups.some((group) => group.surges && group.count !== 0);
    const ranges = nodeRanges(this.podCidr);
    return (
      nodes + Number(surges) > ranges &&
      `podCidr "${this.podCidr}" has ranges for ${ranges} nodes, and the pools and machines have at least ${nodes}` +
        `${surges ? ", and one more while a node is replaced" : ""}. Give a new cluster a wider podCidr, or ask for fewer nodes.`
    );
  }

  private taintProblem(): string | false {
    const repels = ({ key, effect }: Taint): boolean => effect !== "PreferNoSchedule" && !HARMLESS.test(key);
    return (
      this.groups.length > 0 &&
      this.groups.every(({ taints = [] }) => taints.some(repels)) &&
      'every pool and machine has a taint that keeps CoreDNS off it, so no pod could resolve a name. Add a pool with no taint, or with only "CriticalAddonsOnly".'
    );
  }
}
