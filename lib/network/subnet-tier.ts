import { Ec2Tag } from "@cdktf/provider-aws/lib/ec2-tag";
import { NetworkAcl } from "@cdktf/provider-aws/lib/network-acl";
import { Route } from "@cdktf/provider-aws/lib/route";
import { RouteTable } from "@cdktf/provider-aws/lib/route-table";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { refuse, requireLiterals } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { finalTags } from "../core/tags";
import { expr } from "../core/terraform";
import { type AclOptions, planAcl } from "./acl";
import { cidrProblem } from "./cidr";
import type { Egress, INetwork, Subnets } from "./types";

/** Where a route leads. `gatewayId` is an internet gateway or a VPN gateway. */
export type RouteTarget =
  | { readonly gatewayId: string }
  | { readonly natGatewayId: string }
  | { readonly transitGatewayId: string }
  | { readonly vpcPeeringConnectionId: string }
  | { readonly vpcEndpointId: string }
  | { readonly networkInterfaceId: string };

export interface SubnetTierProps {
  readonly network: Pick<INetwork, "vpcId" | "region" | "cidr">;
  readonly egress: Egress;
  readonly zones: readonly TierZone[];
  /** Whether NAT gateways or interface endpoints may stand here, which the nodes of other subnets must reach. */
  readonly hasGateways: boolean;
  readonly tags?: Readonly<Record<string, string>>;
}

export interface TierZone {
  readonly zoneId: string;
  readonly cidr: string;
  /** Where the default route leads. @default - nowhere */
  readonly gateway?: RouteTarget;
}

/** A subnet in each zone, each with a route table of its own, so that a zone's gateway can change in place. */
export class SubnetTier extends Construct implements Subnets {
  /** The resources, one for each zone. */
  public readonly subnets: Subnet[] = [];
  /** Their route tables, in the same order. */
  public readonly routeTables: RouteTable[] = [];
  /** The routes and associations that make the subnets usable. */
  public readonly ready: ITerraformDependable[] = [];
  private defaultRoute: Egress | undefined;
  private readonly zones: Construct[] = [];
  private readonly destinations = new Set<string>();

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    private readonly props: SubnetTierProps,
  ) {
    super(scope, id);
    const { vpcId, region } = props.network;
    this.defaultRoute = props.egress;
    if (props.egress !== "none") this.destinations.add("0.0.0.0/0");

    props.zones.forEach(({ zoneId, cidr, gateway }, index) => {
      const zone = new Construct(this, `zone-${index + 1}`);
      const tags = { Name: uniqueName(zone, NAME_LIMITS.kubernetes) };
      const subnet = new Subnet(zone, "subnet", {
        region,
        vpcId,
        cidrBlock: cidr,
        availabilityZoneId: zoneId,
        tags: { ...tags, ...props.tags },
        // A zone that AWS opens later may sort before this one.
        lifecycle: { ignoreChanges: ["availability_zone_id", "tags"] },
      });
      const table = new RouteTable(zone, "routes", { region, vpcId, tags });
      const routeTableId = table.id;
      this.zones.push(zone);
      this.subnets.push(subnet);
      this.routeTables.push(table);
      this.ready.push(new RouteTableAssociation(zone, "association", { region, routeTableId, subnetId: subnet.id }));
      if (gateway) {
        this.ready.push(
          new Route(zone, "default-route", { region, routeTableId, destinationCidrBlock: "0.0.0.0/0", ...gateway }),
        );
      }
    });
    this.keepTags(["Name", ...Object.keys(props.tags ?? {})]);
  }

  /** Routes a range from every zone, such as a data centre's to a transit gateway. The name is the route's id. */
  public addRoute(name: string, cidr: string, target: RouteTarget): void {
    checkArguments(this, "SubnetTier.addRoute", name, cidr, target);
    requireLiterals(this, { name });
    refuse(this, [
      cidrProblem(`the route "${name}" to`, cidr),
      this.destinations.has(cidr) &&
        `there is a route to ${cidr} already. For a default route of your own, give the tier the egress "none".`,
    ]);
    this.destinations.add(cidr);
    // With a default route of the user's, nobody knows here where nodes can get.
    if (cidr === "0.0.0.0/0") this.defaultRoute = undefined;
    const { region } = this.props.network;
    this.zones.forEach((zone, index) => {
      const routeTableId = this.routeTables[index]!.id;
      this.ready.push(
        new Route(zone, `route-${name}`, { region, routeTableId, destinationCidrBlock: cidr, ...target }),
      );
    });
  }

  /** Gives the subnets an ACL of their own, with the rules that nodes need around those given. */
  public setAcl(options: AclOptions): NetworkAcl {
    checkArguments(this, "SubnetTier.setAcl", options);
    const { vpcId, region, cidr } = this.props.network;
    const tags = { Name: uniqueName(this, NAME_LIMITS.kubernetes) };
    const acl = new NetworkAcl(this, "acl", {
      region,
      vpcId,
      subnetIds: this.ids,
      tags,
      ...planAcl(this, { vpcCidr: cidr, hasGateways: this.props.hasGateways }, options),
    });
    this.ready.push(acl);
    return acl;
  }

  /** Where the default route leads, unless it is one of your own. */
  public get egress(): Subnets["egress"] {
    return this.defaultRoute;
  }

  /** The subnets' ids. */
  public get ids(): string[] {
    return this.subnets.map((subnet) => subnet.id);
  }

  /** Their zones' ids, in the same order. */
  public get zoneIds(): string[] {
    return this.subnets.map((subnet) => subnet.availabilityZoneId);
  }

  /** Other tools tag subnets too, so a subnet ignores changes to its tags. This keeps each of the user's on its own. */
  private keepTags(fixed: readonly string[]): void {
    const tags = expr`flatten([for zone, tags in ${this.subnets.map(finalTags)} : [for key, value in tags : { zone = zone, key = key, value = value } if !contains(${fixed}, key)]])`;
    new Ec2Tag(this, "tags", {
      region: this.props.network.region,
      resourceId: expr`${this.ids}[each.value.zone]`,
      key: expr`each.value.key`,
      value: expr`each.value.value`,
    }).addOverride("for_each", expr`{ for tag in ${tags} : format("%d/%s", tag.zone, tag.key) => tag }`);
  }
}
