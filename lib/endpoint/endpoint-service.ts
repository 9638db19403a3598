import { VpcEndpointService } from "@cdktf/provider-aws/lib/vpc-endpoint-service";
import { Construct } from "constructs";
import { AwsEnvironment } from "../core/stack";
import { listExpr } from "../core/terraform";

/** All that the consuming side needs to know of an endpoint's PrivateLink service. None of it is secret. */
export interface PrivateLinkTarget {
  readonly serviceName: string;
  readonly region: string;
  /** The ids of the zones that the service stands in. */
  readonly zoneIds: string[];
  /** The name in the control plane's certificate that the consumer's private DNS must answer. */
  readonly hostname: string;
  readonly ports: readonly number[];
}

export interface EndpointServiceProps extends Omit<PrivateLinkTarget, "serviceName"> {
  readonly loadBalancerArn: string;
}

/** The providing side of PrivateLink. Nobody may connect until allowed. */
export class EndpointService extends Construct {
  public readonly resource: VpcEndpointService;
  public readonly target: PrivateLinkTarget;
  private readonly principals: string[] = [];
  private readonly regions: string[];

  constructor(scope: Construct, id: string, { loadBalancerArn, ...target }: EndpointServiceProps) {
    super(scope, id);
    this.regions = [target.region];
    this.resource = new VpcEndpointService(this, "service", {
      region: target.region,
      networkLoadBalancerArns: [loadBalancerArn],
      // The list of principals is the gate. Asking for acceptance too would need a second apply.
      acceptanceRequired: false,
      allowedPrincipals: listExpr`distinct(${this.principals})`,
      // Left unset for one region, since not every partition has PrivateLink across regions.
      supportedRegions: listExpr`length(distinct(${this.regions})) > 1 ? distinct(${this.regions}) : null`,
    });
    this.target = { ...target, serviceName: this.resource.serviceName };
  }

  /** Lets an account connect from a region. */
  public allow(account: string, region: string): void {
    this.principals.push(AwsEnvironment.of(this).arn("iam", "root", { region: "", account }));
    this.regions.push(region);
  }
}
