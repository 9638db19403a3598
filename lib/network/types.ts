import type { ITerraformDependable } from "cdktf";

/** The subnets of one tier. Both lists are in the same order, and either may be a token. */
export interface Subnets {
  /** The subnets' ids. */
  readonly ids: string[];
  /** Zone ids, such as `use1-az1`, which unlike zone names mean the same in every account. */
  readonly zoneIds: string[];
  /**
   * Where the default route leads: to the internet gateway, to NAT, or nowhere.
   * @default - it is not known
   */
  readonly egress?: "internet" | "nat" | "none" | undefined;
}

export type Egress = NonNullable<Subnets["egress"]>;

/** A VPC that nodes can run in. */
export interface INetwork {
  /** The VPC's id. */
  readonly vpcId: string;
  /** Its region. */
  readonly region: string;
  /** Its IPv4 range. */
  readonly cidr: string;
  /** The public addresses that private subnets leave from: empty without NAT, `undefined` where not known. */
  readonly natAddresses: readonly string[] | undefined;
  /**
   * The prefix list of S3's addresses, if a gateway endpoint leads to them.
   * @default - none does
   */
  readonly s3PrefixListId?: string;
  /** What must exist before an instance launches, and must outlive it. */
  readonly ready: readonly ITerraformDependable[];
  /** The subnets of a tier, such as `private` or `public`. */
  subnets(tier: string): Subnets;
}
