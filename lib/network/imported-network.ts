import { isIPv4 } from "node:net";
import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { type ITerraformDependable, TerraformCount, Token } from "cdktf";
import { Construct } from "constructs";
import { ConfigError, literalItems, planCheck, refuse, unknownLengthProblem } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { untagged } from "../core/tags";
import { expr, listExpr, numberExpr } from "../core/terraform";
import { cidrProblem } from "./cidr";
import type { INetwork, Subnets } from "./types";

/** What `Network.fromAttributes` must know of a VPC. */
export interface NetworkAttributes {
  /** The VPC's id. */
  readonly vpcId: string;
  /** The VPC's range, which pod and service ranges must keep clear of. */
  readonly cidr: string;
  /** Subnet ids by tier. Nodes run in `private` unless their pool names another. */
  readonly subnetIds: {
    /** The tier that every network has. */
    readonly private: string[];
    readonly [tier: string]: string[];
  };
  /**
   * The public addresses that the private subnets leave from, or `[]` if they have no way out. An endpoint with an
   * allow-list needs them.
   * @default - there is a way out, from addresses that are not known
   */
  readonly natAddresses?: readonly string[];
  /**
   * The VPC's region.
   * @default - the AWS provider's
   */
  readonly region?: string;
}

/** A VPC that exists already. It creates nothing. */
export class ImportedNetwork extends Construct implements INetwork {
  public readonly vpcId: string;
  public readonly region: string;
  public readonly cidr: string;
  public readonly natAddresses: readonly string[] | undefined;
  public readonly ready: readonly ITerraformDependable[] = [];
  private readonly tiers = new Map<string, Subnets>();

  constructor(scope: Construct, id: string, attributes: NetworkAttributes) {
    super(scope, id);
    refuse(this, [
      cidrProblem("cidr", attributes.cidr),
      Token.isUnresolved(attributes.subnetIds) && "subnetIds must name its tiers at synth. Write { private: … }.",
      unknownLengthProblem("natAddresses", attributes.natAddresses),
      ...literalItems(attributes.natAddresses).map(
        (address) =>
          !isIPv4(address) && `natAddresses has "${address}". Give single IPv4 addresses, like "203.0.113.7".`,
      ),
      ...Object.entries(attributes.subnetIds).map(
        ([tier, ids]) => ids.length === 0 && `subnetIds.${tier} is empty. Name at least one subnet.`,
      ),
    ]);
    this.vpcId = attributes.vpcId;
    this.cidr = attributes.cidr;
    this.natAddresses = attributes.natAddresses;
    this.region = attributes.region ?? AwsEnvironment.of(this).region;

    for (const [tier, ids] of Object.entries(attributes.subnetIds)) {
      const found = untagged(
        new DataAwsSubnet(this, tier, {
          count: TerraformCount.of(numberExpr`length(${ids})`),
          region: this.region,
          id: expr`element(${ids}, count.index)`,
          lifecycle: {
            postcondition: [
              planCheck(
                this,
                expr`self.vpc_id == ${this.vpcId}`,
                `subnetIds.${tier} has ${expr`self.id`}, which is not in ${this.vpcId}. Name that VPC's subnets.`,
              ),
            ],
          },
        }),
      );
      this.tiers.set(tier, { ids, zoneIds: listExpr`[for subnet in ${found.fqn} : subnet.availability_zone_id]` });
    }
  }

  public subnets(tier: string): Subnets {
    const subnets = this.tiers.get(tier);
    if (!subnets) throw new ConfigError(this, `there is no subnet tier "${tier}". Add it to subnetIds.`);
    return subnets;
  }
}
