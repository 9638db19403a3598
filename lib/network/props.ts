import type { AclOptions } from "./acl";
import type { Subnets } from "./types";

/** The settings of a `Network`. */
export interface NetworkProps {
  /**
   * From /16 to /20. A /16 gives each zone 8,187 private addresses.
   * @default "10.0.0.0/16"
   */
  readonly cidr?: string;
  /**
   * How many availability zones to span, up to 6. Raising it moves nothing.
   * @default 2
   */
  readonly zones?: number;
  /**
   * One NAT gateway for the VPC, one in each zone so that no zone depends on another, or none. Each is billed hourly.
   * @default "single"
   */
  readonly nat?: "single" | "perZone" | "none";
  /**
   * AWS services to reach through interface endpoints, such as `ecr.api`. Each is billed hourly in each zone.
   * A list takes the default's place: without NAT, nodes cannot join unless they reach `secretsmanager`.
   * @default - none; without NAT, those that joining and Session Manager need
   */
  readonly serviceEndpoints?: readonly string[];
  /**
   * Sends the VPC's flow logs to a CloudWatch log group of their own.
   * @default - no flow logs
   */
  readonly flowLogs?: {
    /**
     * Which flows are logged.
     * @default "ALL"
     */
    readonly traffic?: "ALL" | "ACCEPT" | "REJECT";
    /** One of the periods that CloudWatch Logs offers. @default 365 */
    readonly retentionDays?: number;
  };
  /**
   * The VPC's region.
   * @default - the AWS provider's
   */
  readonly region?: string;
}

/** The settings of a named tier of subnets. */
export interface TierOptions {
  /** The tier's place in the network's range, from 1 to 7. As each has its own, tiers come and go and move no other. */
  readonly slot: number;
  /**
   * Where its default route leads.
   * @default - "nat" if the network has a NAT gateway, else "none"
   */
  readonly egress?: Subnets["egress"];
  /**
   * Rules for a network ACL of its own.
   * @default - the VPC's default ACL, which lets everything pass
   */
  readonly acl?: AclOptions;
}
