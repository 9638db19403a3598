import { Route53Record } from "@cdktf/provider-aws/lib/route53-record";
import { Route53Zone } from "@cdktf/provider-aws/lib/route53-zone";
import { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { PrivateLinkTarget } from "../contracts/handoff";
import { checkArguments } from "../core/check-arguments";
import { planCheck } from "../core/errors";
import { expr, listExpr } from "../core/terraform";
import { type Peer, SecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import { crossRegionZones } from "./cross-region";

/** The two ends of a `PrivateLink`. */
export interface PrivateLinkProps {
  /** The VPC that gets the interface endpoint, in its private subnets. */
  readonly network: INetwork;
  /** The service, from `Endpoint.shareWith` or from a handoff. */
  readonly target: PrivateLinkTarget;
}

/** The consuming side of PrivateLink: an interface endpoint in a network, under the cluster's private name. */
export class PrivateLink extends Construct {
  /** @internal */
  public readonly kind = "privateLink";
  /** The name under which the network reaches the API. */
  public readonly hostname: string;
  /** The interface endpoint's group. It lets in only what `allowFrom` names. */
  public readonly securityGroup: SecurityGroup;
  /** The interface endpoint. */
  public readonly resource: VpcEndpoint;
  private readonly record: Route53Record;
  private readonly ports: readonly number[];

  constructor(scope: Construct, id: string, props: PrivateLinkProps) {
    super(scope, id);
    checkArguments(this, "PrivateLink", props);
    const { network, target } = props;
    const { region, vpcId } = network;
    this.hostname = target.hostname;
    this.ports = target.ports;
    this.securityGroup = new SecurityGroup(this, "security", {
      network,
      description: "PrivateLink to a control plane",
    });

    const { ids, zoneIds } = network.subnets("private");
    const sameRegion = expr`${region} == ${target.region}`;
    const inCommon = listExpr`distinct([for zone in ${zoneIds} : zone if contains(${target.zoneIds}, zone)])`;
    const usable = listExpr`${sameRegion} ? ${inCommon} : ${crossRegionZones(zoneIds)}`;
    const list = (zones: string[]): string => expr`join(", ", ${zones})`;
    const noneInCommon =
      `the network is in the zones ${list(zoneIds)} and the control plane in ${list(target.zoneIds)}, ` +
      "but PrivateLink needs one in common. Add one of the control plane's zones to the network.";
    const noneServed =
      `the network is in the zones ${list(zoneIds)}, from which PrivateLink does not reach another region. ` +
      "Add another zone to the network.";
    this.resource = new VpcEndpoint(this, "interface", {
      region,
      vpcId,
      serviceName: target.serviceName,
      serviceRegion: expr`${sameRegion} ? null : ${target.region}`,
      vpcEndpointType: "Interface",
      subnetIds: listExpr`[for zone in ${usable} : element(${ids}, index(${zoneIds}, zone))]`,
      securityGroupIds: [this.securityGroup.securityGroupId],
      lifecycle: {
        precondition: [
          planCheck(this, expr`!${sameRegion} || length(${usable}) > 0`, noneInCommon),
          planCheck(this, expr`${sameRegion} || length(${usable}) > 0`, noneServed),
        ],
      },
    });

    const zone = new Route53Zone(this, "zone", { name: this.hostname, vpc: [{ vpcId, vpcRegion: region }] });
    // The first entry is the regional name, which covers every zone.
    const entry = this.resource.dnsEntry.get(0);
    this.record = new Route53Record(this, "record", {
      zoneId: zone.zoneId,
      name: this.hostname,
      type: "A",
      alias: { name: entry.dnsName, zoneId: entry.hostedZoneId, evaluateTargetHealth: false },
    });
  }

  /** What must exist before a client can get through. */
  public get ready(): readonly ITerraformDependable[] {
    return [this.record, ...this.securityGroup.rules];
  }

  /** Lets a peer in the network reach every port of the control plane. */
  public allowFrom(name: string, peer: Peer): void {
    checkArguments(this, "PrivateLink.allowFrom", name, peer);
    for (const port of this.ports) this.securityGroup.allowFrom(`${name}-${port}`, peer, { protocol: "tcp", port });
  }
}
