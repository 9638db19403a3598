import type { ITerraformDependable } from "cdktf";

/** The subnets of one tier. Both lists are in the same order, and either may be a token. */
export interface Subnets {
  readonly ids: string[];
  /** Zone ids, such as `use1-az1`, which unlike zone names mean the same in every account. */
  readonly zoneIds: string[];
}

/** A VPC that nodes can run in. */
export interface INetwork {
  readonly vpcId: string;
  readonly region: string;
  readonly cidr: string;
  /** The public addresses that private subnets leave from: empty without NAT, `undefined` where not known. */
  readonly natAddresses: readonly string[] | undefined;
  /** What must exist before an instance launches, and must outlive it. */
  readonly ready: readonly ITerraformDependable[];
  /** The subnets of a tier, such as `private` or `public`. */
  subnets(tier: string): Subnets;
}
