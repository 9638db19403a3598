/** What keeps one cluster's pods on the host from hurting another's: memory limits, a priority and a choice of nodes. */
import type { IPodSpec } from "kubernetes-models/v1";
import { parseQuantity } from "../core/quantity";

export const DEFAULT_MEMORY_GIB = 4;
/** Above a host's ordinary pods, which have 0, and far below those of Kubernetes itself. */
export const PRIORITY = 1_000_000;
const SMALLEST_LIMIT_MIB = 256;

/** Where a cluster's pods run on the host. */
export interface Placement {
  /**
   * The labels that a host's node must have.
   * @default - any Linux node
   */
  readonly nodeSelector?: Readonly<Record<string, string>>;
  /**
   * The taints that the pods tolerate.
   * @default - none
   */
  readonly tolerations?: readonly {
    /** The taint's key. */
    readonly key: string;
    /** The taint's value. @default - any */
    readonly value?: string;
    /** The taint's effect. @default - any */
    readonly effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
  }[];
  /**
   * A PriorityClass that the host has.
   * @default - one of the cluster's own, with the value 1000000, which preempts nothing
   */
  readonly priorityClassName?: string;
}

export interface Tenancy {
  readonly memoryGiB: number;
  readonly scheduling: Pick<IPodSpec, "nodeSelector" | "tolerations" | "priorityClassName">;
}

/** A program's part of the cluster's size, and at least twice what it asks for. */
export function memoryLimitMiB({ memoryGiB }: Tenancy, share: number, request: string): number {
  const twice = Math.ceil((parseQuantity(request) ?? 0) / 2 ** 19);
  return Math.max(SMALLEST_LIMIT_MIB, memoryGiB * 1024 * share, twice);
}

/** As the API writes it back. */
export function memoryQuantity(mebibytes: number): string {
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}

/** The variable by which a program collects its garbage before the kernel would kill it. */
export function heapLimit(runtime: "go" | "node", mebibytes: number): Record<string, string> {
  return runtime === "go"
    ? { GOMEMLIMIT: `${Math.floor(mebibytes * 0.8)}MiB` }
    : { NODE_OPTIONS: `--max-old-space-size=${Math.floor(mebibytes * 0.6)}` };
}
