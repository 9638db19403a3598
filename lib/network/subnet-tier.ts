import { Route, type RouteConfig } from "@cdktf/provider-aws/lib/route";
import { RouteTable } from "@cdktf/provider-aws/lib/route-table";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { NAME_LIMITS, uniqueName } from "../core/names";
import type { Subnets } from "./types";

export interface SubnetTierProps {
  readonly vpcId: string;
  readonly region: string;
  readonly zones: readonly TierZone[];
  readonly tags?: Readonly<Record<string, string>>;
}

export interface TierZone {
  readonly zoneId: string;
  readonly cidr: string;
  /** Where the default route leads. @default - nowhere */
  readonly gateway?: Pick<RouteConfig, "gatewayId" | "natGatewayId">;
}

/** A subnet in each zone, each with a route table of its own, so that a zone's gateway can change in place. */
export class SubnetTier extends Construct implements Subnets {
  public readonly subnets: Subnet[] = [];
  public readonly routeTables: RouteTable[] = [];
  /** The routes and associations that make the subnets usable. */
  public readonly ready: ITerraformDependable[] = [];

  constructor(scope: Construct, id: string, props: SubnetTierProps) {
    super(scope, id);
    const { vpcId, region } = props;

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
        lifecycle: { ignoreChanges: ["availability_zone_id"] },
      });
      const table = new RouteTable(zone, "routes", { region, vpcId, tags });
      const routeTableId = table.id;
      this.subnets.push(subnet);
      this.routeTables.push(table);
      this.ready.push(new RouteTableAssociation(zone, "association", { region, routeTableId, subnetId: subnet.id }));
      if (gateway) {
        this.ready.push(
          new Route(zone, "default-route", { region, routeTableId, destinationCidrBlock: "0.0.0.0/0", ...gateway }),
        );
      }
    });
  }

  public get ids(): string[] {
    return this.subnets.map((subnet) => subnet.id);
  }

  public get zoneIds(): string[] {
    return this.subnets.map((subnet) => subnet.availabilityZoneId);
  }
}
