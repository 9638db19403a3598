import { createHash } from "node:crypto";
import type { IConstruct } from "constructs";

/** The longest name that each kind of resource takes. */
export const NAME_LIMITS = { loadBalancer: 32, helmRelease: 53, kubernetes: 63, role: 64 } as const;

const HASH_LENGTH = 8;

/**
 * A name such as `payments-endpoint-1a2b3c4d`, valid in AWS and as a DNS label: the construct's path below its stack,
 * cut to fit, and a hash of the whole path. It is stored in users' accounts, so it must never change for a path.
 */
export function uniqueName(scope: IConstruct, maxLength: number): string {
  const { path } = scope.node;
  const hash = createHash("sha256").update(path).digest("hex").slice(0, HASH_LENGTH);
  const words = path
    .slice(path.indexOf("/") + 1)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    // A Service's name starts with a letter, and AWS and Kubernetes reserve these words at the start.
    .replace(/^([^a-z]|(internal|sg|kube|aws)(-|$))+/, "")
    .slice(0, maxLength - HASH_LENGTH - 1)
    .replace(/-$/, "");
  return `${words || "vc"}-${hash}`;
}

/** With its hyphen. */
const LONGEST_REGION = "-us-isof-south-1".length;

/**
 * The arguments that name something in IAM, whose names hold in all regions of an account. What is deployed keeps the
 * name that it has: others may know it by that, and a new name would replace it.
 */
export function iamName(scope: IConstruct, region: string): { name: string; lifecycle: { ignoreChanges: string[] } } {
  const name = `${uniqueName(scope, NAME_LIMITS.role - LONGEST_REGION)}-${region}`;
  return { name, lifecycle: { ignoreChanges: ["name"] } };
}
