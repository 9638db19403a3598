/** Where in a network a pool's instances run, and how they are attached to it. */
import type { LaunchTemplateConfig } from "@cdktf/provider-aws/lib/launch-template";
import { Token } from "cdktf";
import type { IConstruct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import { text } from "../core/terraform";
import type { ISecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import type { JoinContract } from "./join-contract";
import type { NodePoolOptions } from "./pool-options";
import { resolverProblems } from "./resolver";

type ExtraInterface = NonNullable<NodePoolOptions["extraInterfaces"]>[number];

export interface PoolPlacement {
  readonly subnetIds: string[];
  readonly securityGroups: readonly ISecurityGroup[];
  /** Arguments of the launch template. */
  readonly interfaces: Pick<LaunchTemplateConfig, "networkInterfaces" | "vpcSecurityGroupIds">;
}

/** Refuses a place from which nodes could not reach their control plane. */
export function placePool(
  scope: IConstruct,
  props: NodePoolOptions & { network: INetwork; securityGroup: ISecurityGroup; contract: JoinContract },
): PoolPlacement {
  const { subnetTier = "private", extraInterfaces = [] } = props;
  requireLiterals(scope, {
    subnetTier,
    extraInterfaces,
    securityGroups: props.securityGroups,
  });
  const { ids, egress } = props.network.subnets(subnetTier);
  const { subnetIds = ids, publicAddress = egress === "internet" } = props;
  const way = props.contract.route.kind;
  const offline = egress === "none" || (egress === "internet" && !publicAddress);
  refuse(scope, [
    !Token.isUnresolved(subnetIds) && subnetIds.length === 0 && "subnetIds is empty. Name at least one subnet.",
    publicAddress &&
      (egress === "nat" || egress === "none") &&
      `publicAddress is of no use in the tier "${subnetTier}". Choose a subnetTier whose egress is "internet".`,
    publicAddress &&
      extraInterfaces.length > 0 &&
      "EC2 gives no public address to an instance with extraInterfaces. Use a tier behind NAT, or one interface.",
    publicAddress &&
      way === "allowList" &&
      "nodes with a publicAddress of their own are not on the endpoint's allowedCidrs, and could not join. " +
        "Make the endpoint internal, or use a tier behind NAT.",
    offline &&
      (way === "internet" || way === "allowList") &&
      `nodes in the tier "${subnetTier}" would have no way to the endpoint on the internet. Make the endpoint internal.`,
    ...extraInterfaces.map(
      ({ securityGroups }, index) =>
        !securityGroups?.length && `extraInterfaces[${index}].securityGroups is empty. Give at least one group.`,
    ),
    ...resolverProblems(props),
  ]);

  const securityGroups = [props.securityGroup, ...(props.securityGroups ?? [])];
  // Only an interface of the template's own can override a subnet that hands out public addresses.
  if (egress !== undefined && !publicAddress && extraInterfaces.length === 0) {
    return { subnetIds, securityGroups, interfaces: {} };
  }
  const networkInterfaces = [{ securityGroups }, ...extraInterfaces].map((it: ExtraInterface, deviceIndex) => ({
    deviceIndex,
    securityGroups: it.securityGroups.map((group) => group.securityGroupId),
    description: it.description && text(it.description),
    interfaceType: it.type,
    networkCardIndex: it.networkCard,
    associatePublicIpAddress: extraInterfaces.length > 0 ? undefined : String(publicAddress),
    deleteOnTermination: "true",
  }));
  return { subnetIds, securityGroups, interfaces: { networkInterfaces, vpcSecurityGroupIds: undefined } };
}
