/** An Auto Nodes pool as one of our node pools, for an engine that has no Platform to ask. */
import { hasToken } from "../../core/errors";
import { architectureOf, instanceSize } from "../../core/instance-types";
import { type Problem, problemIf } from "../../core/value-path";
import { bySize, planGroups } from "../../nodes/group-plan";
import { MAX_POOL_SIZE, type NodePoolOptions } from "../../nodes/pool-options";
import type { AnyPoolOptions, PoolLimits } from "./pool-options";
import type { Provisioner } from "./provisioner";
import { parseQuantity } from "../../core/quantity";

/** A group needs some bound, where Karpenter needs none. */
const UNLIMITED_NODES = 100;
const KARPENTERS_OWN = ["disruption", "expireAfter", "weight", "terminationGracePeriod", "profile"] as const;

interface OwnPool {
  readonly options: NodePoolOptions;
  readonly problems: readonly Problem[];
}

export const asNodePools: Provisioner =
  (_, { nodes, template }) =>
  ({ name, options, instanceTypes, nodeOptions, check }) => {
    const pool = ownPool(instanceTypes, options);
    check(pool.problems);
    const taints = [...(nodeOptions?.taints ?? []), ...(options.taints ?? [])];
    nodes.addNodePool(name, { ...template, ...nodeOptions, ...pool.options, taints });
  };

export function ownPool(instanceTypes: readonly string[], pool: AnyPoolOptions): OwnPool {
  const { quantity, labels, limits = {} } = pool;
  const unsized = instanceTypes.filter((type) => !instanceSize(type));
  const needsVCluster = "needs vCluster's Karpenter. Remove it, or use ControlPlane.vcluster().";
  const problems = [
    ...KARPENTERS_OWN.flatMap((key) => problemIf(pool[key] !== undefined, key, needsVCluster)),
    ...problemIf(
      new Set(instanceTypes.map(architectureOf)).size > 1,
      "requirements",
      `mixes arm64 and x86 types (${instanceTypes.join(", ")}), which only Karpenter can. Make a pool for each.`,
    ),
    ...Object.entries(limits).flatMap(([resource, limit]) => {
      const path = ["limits", resource];
      if (limit === undefined) return [];
      if (hasToken(limit)) return problemIf(true, path, "decides the pool's groups, so it cannot be a variable.");
      if (resource === "nodes") return [];
      if (resource !== "cpu" && resource !== "memory") return problemIf(true, path, needsVCluster);
      return problemIf(unsized[0], path, `needs the size of ${unsized[0]}, which only EC2 knows. Limit nodes instead.`);
    }),
  ];

  // Smallest first, as Karpenter takes the cheapest that fits.
  const sizes = bySize(instanceTypes).map(([, types]) => types);
  if (quantity !== undefined || problems.length > 0) {
    return { problems, options: { labels, instanceTypes: sizes.flat(), minSize: quantity, maxSize: quantity } };
  }
  // Sizes that the limits leave no room for are left out, largest first.
  for (let count = sizes.length; count > 0; count--) {
    const types = sizes.slice(0, count).flat();
    const maxSize = mostNodes(types, limits);
    if (maxSize >= count) return { problems, options: { labels, instanceTypes: types, minSize: 0, maxSize } };
  }
  return { problems, options: { labels, instanceTypes: sizes.flat(), minSize: 0, maxSize: 0 } };
}

/** The largest pool that stays within the limits with every one of its groups full. */
function mostNodes(instanceTypes: readonly string[], limits: PoolLimits): number {
  const [cpus, bytes, nodes] = [limits.cpu, limits.memory, limits.nodes].map(
    (limit) => parseQuantity(String(limit)) ?? Infinity,
  ) as [number, number, number];
  const most = Math.floor(Math.min(nodes, MAX_POOL_SIZE));
  if (cpus === Infinity && bytes === Infinity) return nodes === Infinity ? UNLIMITED_NODES : most;

  const fits = (maxSize: number): boolean => {
    const groups = planGroups(instanceTypes, 0, maxSize);
    const total = (figure: "cpus" | "memoryGiB"): number =>
      groups.reduce((sum, group) => sum + group.maxSize * instanceSize(group.instanceTypes[0]!)![figure], 0);
    return total("cpus") <= cpus && total("memoryGiB") * 2 ** 30 <= bytes;
  };
  const smallest = instanceSize(instanceTypes[0]!)!;
  let maxSize = Math.floor(Math.min(most, cpus / smallest.cpus, bytes / 2 ** 30 / smallest.memoryGiB));
  while (maxSize > 0 && !fits(maxSize)) maxSize--;
  return maxSize;
}
