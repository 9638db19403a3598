import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { DataAwsSubnets } from "@cdktf/provider-aws/lib/data-aws-subnets";
import { TerraformIterator, TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { planCheck } from "../core/errors";
import { untagged } from "../core/tags";
import { expr, listExpr } from "../core/terraform";
import { SUBNET_ROLE_TAGS } from "../network/network";
import type { IHostCluster, LoadBalancerSubnets } from "./types";

/** Looks up the given subnets, or else those tagged for the tier, and takes one in each zone, as an NLB requires. */
export function findLoadBalancerSubnets(
  host: IHostCluster,
  tier: "public" | "private",
  given: string[] | undefined,
): LoadBalancerSubnets {
  const scope = new Construct(host, `${tier}-subnets`);
  const forEach = TerraformIterator.fromList(given ?? taggedSubnets(scope, host, tier));
  const found = untagged(
    new DataAwsSubnet(scope, "subnet", {
      forEach,
      region: host.region,
      vpcId: host.vpcId,
      id: forEach.value,
    }),
  );
  const { expression: chosen } = new TerraformLocal(
    scope,
    "chosen",
    expr`[for zone, subnets in { for subnet in ${found.fqn} : subnet.availability_zone_id => subnet... } : subnets[0]]`,
  );
  const each = (attribute: string): string[] => listExpr`[for subnet in ${chosen} : subnet[${attribute}]]`;
  return {
    ids: each("id"),
    zoneIds: each("availability_zone_id"),
    zoneNames: each("availability_zone"),
    cidrs: each("cidr_block"),
  };
}

function taggedSubnets(scope: Construct, host: IHostCluster, tier: "public" | "private"): string[] {
  const tag = SUBNET_ROLE_TAGS[tier];
  const problem =
    `no subnet of ${host.vpcId} has the tag ${tag}, so the load balancer has nowhere to stand. ` +
    `Tag a ${tier} subnet in each zone with ${tag}=1, or name them in ${tier}SubnetIds.`;
  return untagged(
    new DataAwsSubnets(scope, "tagged", {
      region: host.region,
      filter: [
        { name: "vpc-id", values: [host.vpcId] },
        { name: "tag-key", values: [tag] },
      ],
      lifecycle: { postcondition: [planCheck(host, expr`length(self.ids) > 0`, problem)] },
    }),
  ).ids;
}
