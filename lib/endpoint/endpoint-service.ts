import { VpcEndpointService } from "@cdktf/provider-aws/lib/vpc-endpoint-service";
import { Construct } from "constructs";
import type { PrivateLinkTarget } from "../contracts/handoff";
import { planCheck } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { expr, listExpr } from "../core/terraform";
import { IN_REGION_ONLY_ZONES, crossRegionZones } from "./cross-region";

export interface EndpointServiceProps extends Omit<PrivateLinkTarget, "serviceName"> {
  readonly loadBalancerArn: string;
}

/** The providing side of PrivateLink. Only its own account may connect, from its own region, until told more. */
export class EndpointService extends Construct {
  public readonly resource: VpcEndpointService;
  public readonly target: PrivateLinkTarget;
  private readonly principals: string[] = [];
  private readonly regions: string[];

  constructor(scope: Construct, id: string, { loadBalancerArn, ...target }: EndpointServiceProps) {
    super(scope, id);
    this.regions = [target.region];
    // This also keeps the list from ever being empty, which the provider takes for no change.
    this.allowAccount(AwsEnvironment.of(this).account);
    const crossesRegions = expr`length(distinct(${this.regions})) > 1`;
    const enoughZones = expr`!${crossesRegions} || length(${crossRegionZones(target.zoneIds)}) > 1`;
    const problem =
      `the load balancer is in the zones ${expr`join(", ", ${target.zoneIds})`}, but PrivateLink to another region ` +
      `needs two that are none of ${IN_REGION_ONLY_ZONES.join(", ")}. Give the host a subnet in another zone.`;
    this.resource = new VpcEndpointService(this, "service", {
      region: target.region,
      networkLoadBalancerArns: [loadBalancerArn],
      // The list of principals is the gate. Asking for acceptance too would need a second apply.
      acceptanceRequired: false,
      allowedPrincipals: listExpr`distinct(${this.principals})`,
      // Left unset for one region, since not every partition has PrivateLink across regions.
      supportedRegions: listExpr`${crossesRegions} ? distinct(${this.regions}) : null`,
      lifecycle: { precondition: [planCheck(this, enoughZones, problem)] },
    });
    this.target = { ...target, serviceName: this.resource.serviceName };
  }

  public allowAccount(account: string): void {
    this.principals.push(AwsEnvironment.of(this).accountPrincipal(account));
  }

  public allowRegion(region: string): void {
    this.regions.push(region);
  }
}
