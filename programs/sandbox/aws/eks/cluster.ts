import type { HostApi } from "../../runtime";

/** An EKS resource as its Describe call gives it: what its Create call said, and what EKS adds. */
export type Described = Record<string, unknown>;

export interface EksCluster {
  readonly name: string;
  readonly account: string;
  readonly region: string;
  readonly api: HostApi & { stop(): Promise<void> };
  readonly described: Described;
  /** Add-ons, node groups and the like, by their path below the cluster's. */
  readonly children: Map<string, Described>;
}

export class EksError extends Error {
  constructor(
    public readonly status: number,
    public readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

export function notFound(what: string): never {
  throw new EksError(404, "ResourceNotFoundException", `No ${what} found.`);
}

export function inUse(message: string): never {
  throw new EksError(409, "ResourceInUseException", message);
}

export function eksArn({ region, account }: Pick<EksCluster, "region" | "account">, resource: string): string {
  const partition = region.startsWith("cn-") ? "aws-cn" : region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
  return `arn:${partition}:eks:${region}:${account}:${resource}`;
}

export function now(): number {
  return Math.floor(Date.now() / 1000);
}
