import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones";
import { DefaultSecurityGroup } from "@cdktf/provider-aws/lib/default-security-group";
import { Eip } from "@cdktf/provider-aws/lib/eip";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway";
import { Vpc } from "@cdktf/provider-aws/lib/vpc";
import { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { ConfigError, choiceProblem, integerProblem, planCheck, refuse, requireLiterals } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { AwsEnvironment } from "../core/stack";
import { expr } from "../core/terraform";
import { MAX_ZONES, PUBLIC_SLOT, VPC_PREFIX, privateSubnetCidr, smallSubnetCidr } from "./address-plan";
import { cidrProblem } from "./cidr";
import { type FlowLogOptions, FlowLogs } from "./flow-logs";
import { ImportedNetwork, type NetworkAttributes } from "./imported-network";
import { ServiceEndpoints } from "./service-endpoints";
import { SubnetTier } from "./subnet-tier";
import type { INetwork } from "./types";

export const DEFAULT_VPC_CIDR = "10.0.0.0/16";

/** The tags by which Kubernetes controllers find the subnets for load balancers. */
export const SUBNET_ROLE_TAGS = { public: "kubernetes.io/role/elb", private: "kubernetes.io/role/internal-elb" };

/** Zones that EKS does not run in, and that lack most current instance types. */
const LIMITED_ZONES = ["use1-az3", "usw1-az2", "cac1-az3"];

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
   * @default - none; without NAT, those that joining and Session Manager need
   */
  readonly serviceEndpoints?: readonly string[];
  /** @default - no flow logs */
  readonly flowLogs?: FlowLogOptions;
  /** @default - the AWS provider's */
  readonly region?: string;
}

/** A VPC with a public and a private subnet in each zone. */
export class Network extends Construct implements INetwork {
  /** Uses a VPC that exists already. */
  public static fromAttributes(scope: Construct, id: string, attributes: NetworkAttributes): INetwork {
    return new ImportedNetwork(scope, id, attributes);
  }

  public readonly vpcId: string;
  public readonly region: string;
  public readonly cidr: string;
  public readonly natAddresses: readonly string[];
  public readonly ready: ITerraformDependable[] = [];
  public readonly vpc: Vpc;
  public readonly internetGateway: InternetGateway;
  public readonly natGateways: readonly NatGateway[];
  private readonly tiers = new Map<string, SubnetTier>();

  constructor(scope: Construct, id: string, props: NetworkProps = {}) {
    super(scope, id);
    const { cidr = DEFAULT_VPC_CIDR, zones = 2, nat = "single" } = props;
    const { serviceEndpoints = nat === "none" ? ["secretsmanager", "ssm", "ssmmessages"] : [] } = props;
    requireLiterals(this, { cidr, zones, nat, serviceEndpoints });
    refuse(this, [
      cidrProblem("cidr", cidr, VPC_PREFIX.widest, VPC_PREFIX.narrowest),
      integerProblem("zones", zones, 1, MAX_ZONES),
      choiceProblem("nat", nat, ["single", "perZone", "none"]),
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

    const zoneIds = this.chooseZones(zones);
    const publicTier = new SubnetTier(this, "public", {
      region,
      vpcId,
      tags: { [SUBNET_ROLE_TAGS.public]: "1" },
      zones: zoneIds.map((zoneId, zone) => ({
        zoneId,
        cidr: smallSubnetCidr(cidr, PUBLIC_SLOT, zone),
        gateway: { gatewayId: this.internetGateway.id },
      })),
    });

    const natSubnets = publicTier.ids.slice(0, { none: 0, single: 1, perZone: zones }[nat]);
    this.natGateways = natSubnets.map((subnetId, zone) => {
      const address = new Eip(this, `nat-address-${zone + 1}`, { region, domain: "vpc", tags });
      const config = { region, subnetId, allocationId: address.allocationId, tags, dependsOn: [this.internetGateway] };
      return new NatGateway(this, `nat-${zone + 1}`, config);
    });
    this.natAddresses = this.natGateways.map((gateway) => gateway.publicIp);

    const privateTier = new SubnetTier(this, "private", {
      region,
      vpcId,
      tags: { [SUBNET_ROLE_TAGS.private]: "1" },
      zones: zoneIds.map((zoneId, zone) => {
        const gateway = this.natGateways[zone] ?? this.natGateways[0];
        return { zoneId, cidr: privateSubnetCidr(cidr, zone), gateway: gateway && { natGatewayId: gateway.id } };
      }),
    });
    this.tiers.set("public", publicTier).set("private", privateTier);

    // Image layers come from S3. This keeps them off the NAT gateway, which bills by the gigabyte.
    const s3 = new VpcEndpoint(this, "s3", {
      region,
      vpcId,
      serviceName: `com.amazonaws.${region}.s3`,
      routeTableIds: privateTier.routeTables.map((table) => table.id),
      tags,
    });
    this.ready.push(...publicTier.ready, ...privateTier.ready, s3);
    if (serviceEndpoints.length > 0) {
      this.ready.push(...new ServiceEndpoints(this, "services", this, [...new Set(serviceEndpoints)]).ready);
    }
    if (props.flowLogs) new FlowLogs(this, "flow-logs", this, props.flowLogs);
  }

  public subnets(tier: string): SubnetTier {
    const subnets = this.tiers.get(tier);
    if (subnets) return subnets;
    throw new ConfigError(this, `there is no subnet tier "${tier}". Use one of ${[...this.tiers.keys()].join(", ")}.`);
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
