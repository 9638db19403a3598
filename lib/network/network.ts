import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones";
import { DefaultSecurityGroup } from "@cdktf/provider-aws/lib/default-security-group";
import { Eip } from "@cdktf/provider-aws/lib/eip";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway";
import { Vpc } from "@cdktf/provider-aws/lib/vpc";
import { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { ConfigError, integerProblem, planCheck, refuse, requireLiterals } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { AwsEnvironment } from "../core/stack";
import { expr } from "../core/terraform";
import { LAST_SLOT, MAX_ZONES, PUBLIC_SLOT, VPC_PREFIX, privateSubnetCidr, smallSubnetCidr } from "./address-plan";
import { cidrProblem } from "./cidr";
import { FlowLogs } from "./flow-logs";
import { ImportedNetwork, type NetworkAttributes } from "./imported-network";
import type { NetworkProps, TierOptions } from "./props";
import { ServiceEndpoints } from "./service-endpoints";
import { type RouteTarget, SubnetTier } from "./subnet-tier";
import type { Egress, INetwork } from "./types";

export const DEFAULT_VPC_CIDR = "10.0.0.0/16";

/** The tags by which Kubernetes controllers find the subnets for load balancers. */
export const SUBNET_ROLE_TAGS = { public: "kubernetes.io/role/elb", private: "kubernetes.io/role/internal-elb" };

/** Zones that EKS does not run in, and that lack most current instance types. */
const LIMITED_ZONES = ["use1-az3", "usw1-az2", "cac1-az3"];

/** A VPC with a public and a private subnet in each zone. */
export class Network extends Construct implements INetwork {
  /** Uses a VPC that exists already. */
  public static fromAttributes(scope: Construct, id: string, attributes: NetworkAttributes): INetwork {
    checkArguments([scope, id], "Network.fromAttributes", attributes);
    return new ImportedNetwork(scope, id, attributes);
  }

  /** The VPC's id. */
  public readonly vpcId: string;
  /** Its region. */
  public readonly region: string;
  /** Its IPv4 range. */
  public readonly cidr: string;
  /** The public addresses that private subnets leave from. */
  public readonly natAddresses: readonly string[];
  /** The resource, for what the props lack. */
  public readonly vpc: Vpc;
  /** Where the public subnets' default route leads. */
  public readonly internetGateway: InternetGateway;
  /** None, one, or one for each zone. */
  public readonly natGateways: readonly NatGateway[];
  /** The gateway endpoint that keeps S3's traffic off NAT. */
  public readonly s3Endpoint: VpcEndpoint;
  private readonly zoneIds: readonly string[];
  private readonly services: ITerraformDependable[] = [];
  private readonly slots = new Map<number, string>();
  private readonly tiers = new Map<string, SubnetTier>();

  constructor(scope: Construct, id: string, props: NetworkProps = {}) {
    super(scope, id);
    checkArguments(this, "Network", props);
    const { cidr = DEFAULT_VPC_CIDR, zones = 2, nat = "single" } = props;
    const { serviceEndpoints = nat === "none" ? ["secretsmanager", "ssm", "ssmmessages"] : [] } = props;
    requireLiterals(this, { cidr, zones, serviceEndpoints });
    refuse(this, [
      cidrProblem("cidr", cidr, VPC_PREFIX.widest, VPC_PREFIX.narrowest),
      integerProblem("zones", zones, 1, MAX_ZONES),
      ...serviceEndpoints.map(
        (service) =>
          service.includes("com.amazonaws.") &&
          `serviceEndpoints has "${service}". Give only what follows the region, like "ecr.api".`,
      ),
    ]);

    this.cidr = cidr;
    this.region = props.region ?? AwsEnvironment.of(this).region;
    const { region } = this;
    const tags = { Name: uniqueName(this, NAME_LIMITS.kubernetes) };
    this.vpc = new Vpc(this, "vpc", {
      region,
      cidrBlock: cidr,
      enableDnsHostnames: true,
      enableDnsSupport: true,
      tags,
    });
    const vpcId = (this.vpcId = this.vpc.id);
    // Adopting the default group without rules takes its rules away.
    new DefaultSecurityGroup(this, "default-group", { region, vpcId, tags });
    this.internetGateway = new InternetGateway(this, "internet", { region, vpcId, tags });

    this.zoneIds = this.chooseZones(zones);
    const publicTier = this.createTier("public", "internet", (zone) => smallSubnetCidr(cidr, PUBLIC_SLOT, zone));

    const natSubnets = publicTier.ids.slice(0, { none: 0, single: 1, perZone: zones }[nat]);
    const natAddresses: string[] = [];
    this.natAddresses = natAddresses;
    this.natGateways = natSubnets.map((subnetId, zone) => {
      const address = new Eip(this, `nat-address-${zone + 1}`, { region, domain: "vpc", tags });
      natAddresses.push(address.publicIp);
      const config = { region, subnetId, allocationId: address.allocationId, tags, dependsOn: [this.internetGateway] };
      return new NatGateway(this, `nat-${zone + 1}`, config);
    });

    const egress = nat === "none" ? "none" : "nat";
    const privateTier = this.createTier("private", egress, (zone) => privateSubnetCidr(cidr, zone));

    // Image layers come from S3. This keeps them off the NAT gateway, which bills by the gigabyte.
    this.s3Endpoint = new VpcEndpoint(this, "s3", {
      region,
      vpcId,
      serviceName: `com.amazonaws.${region}.s3`,
      routeTableIds: privateTier.routeTables.map((table) => table.id),
      tags,
    });
    this.services.push(this.s3Endpoint);
    if (serviceEndpoints.length > 0) {
      this.services.push(...new ServiceEndpoints(this, "services", this, [...new Set(serviceEndpoints)]).ready);
    }
    if (props.flowLogs) new FlowLogs(this, "flow-logs", this, props.flowLogs);
  }

  /** The prefix list of S3's addresses, for a security group's rule. */
  public get s3PrefixListId(): string {
    return this.s3Endpoint.prefixListId;
  }

  /** What must exist before an instance launches, and must outlive it. */
  public get ready(): readonly ITerraformDependable[] {
    return [...[...this.tiers.values()].flatMap((tier) => tier.ready), ...this.services];
  }

  /** Adds a subnet in each zone, with routes and an ACL of their own. A /16 gives each 251 addresses. */
  public addTier(name: string, options: TierOptions): SubnetTier {
    checkArguments(this, "Network.addTier", name, options);
    const { slot, egress = this.natGateways.length > 0 ? "nat" : "none", acl } = options;
    requireLiterals(this, { name, slot });
    const free = Array.from({ length: LAST_SLOT }, (_, index) => index + 1).filter((it) => !this.slots.has(it));
    refuse(this, [
      !/^[a-z][a-z0-9-]*$/.test(name) && `"${name}" cannot name a tier. Use lower-case letters, digits and dashes.`,
      this.tiers.has(name) && `there is a tier "${name}" already. Give this one another name.`,
      !free.includes(slot) &&
        `the tier "${name}" has slot ${slot}, which is ${this.slots.has(slot) ? `taken by "${this.slots.get(slot)}"` : "no slot"}. ` +
          (free.length > 0 ? `Use one of ${free.join(", ")}.` : `A network has room for ${LAST_SLOT} named tiers.`),
      egress === "nat" &&
        this.natGateways.length === 0 &&
        `the tier "${name}" has the egress "nat", and the network has no NAT gateway. Change one of the two.`,
    ]);

    this.slots.set(slot, name);
    const tier = this.createTier(name, egress, (zone) => smallSubnetCidr(this.cidr, slot, zone));
    this.s3Endpoint.routeTableIds = [
      ...this.s3Endpoint.routeTableIdsInput!,
      ...tier.routeTables.map((table) => table.id),
    ];
    if (acl) tier.setAcl(acl);
    return tier;
  }

  /** A tier by its name: `private`, `public`, or one that `addTier` added. */
  public subnets(tier: string): SubnetTier {
    checkArguments(this, "Network.subnets", tier);
    const subnets = this.tiers.get(tier);
    if (subnets) return subnets;
    throw new ConfigError(this, `there is no subnet tier "${tier}". Use one of ${[...this.tiers.keys()].join(", ")}.`);
  }

  private createTier(name: string, egress: Egress, cidrIn: (zone: number) => string): SubnetTier {
    const gatewayIn = (zone: number): RouteTarget | undefined => {
      if (egress === "internet") return { gatewayId: this.internetGateway.id };
      return egress === "nat" ? { natGatewayId: (this.natGateways[zone] ?? this.natGateways[0]!).id } : undefined;
    };
    // Gateways and load balancers stay in these two. The prefix keeps other names apart from the network's children.
    const builtIn = name === "public" || name === "private";
    const tier = new SubnetTier(this, builtIn ? name : `tier-${name}`, {
      network: this,
      egress,
      hasGateways: builtIn,
      tags: builtIn ? { [SUBNET_ROLE_TAGS[name]]: "1" } : {},
      zones: this.zoneIds.map((zoneId, zone) => ({ zoneId, cidr: cidrIn(zone), gateway: gatewayIn(zone) })),
    });
    this.tiers.set(name, tier);
    return tier;
  }

  /** The first zones by id, so that networks in different accounts have the same zones, as PrivateLink needs. */
  private chooseZones(count: number): string[] {
    const available = new DataAwsAvailabilityZones(this, "zones", {
      region: this.region,
      // Leaves out Local and Wavelength Zones.
      filter: [{ name: "opt-in-status", values: ["opt-in-not-required"] }],
      excludeZoneIds: LIMITED_ZONES,
      lifecycle: {
        postcondition: [
          planCheck(
            this,
            expr`length(self.zone_ids) >= ${count}`,
            `zones is ${count}, but ${this.region} has ${expr`length(self.zone_ids)`} that can be used. Ask for fewer.`,
          ),
        ],
      },
    });
    return Array.from({ length: count }, (_, zone) => expr`sort(${available.zoneIds})[${zone}]`);
  }
}
