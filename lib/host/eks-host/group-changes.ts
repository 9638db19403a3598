/**
 * How a change reaches the host's node group while control planes stay up.
 *
 * `create_before_destroy` cannot be used: Terraform spreads it to all that the group depends on, and would then try to
 * make a second cluster of the same name in place of one that an interrupted deploy left.
 */
import type { TerraformCondition } from "cdktf";
import type { IConstruct } from "constructs";
import { planCheck } from "../../core/errors";
import { expr } from "../../core/terraform";
import type { DeployedHost } from "./deployed-host";

/** EKS fixes where a group's types are named when it makes the group, so the start of its name records that. */
const TYPES_ON_GROUP = "control-planes-";
const TYPE_IN_TEMPLATE = "rolling-";
export const SPARE = "spare-";

interface Wanted {
  readonly instanceTypes: string[];
  readonly amiType: string;
  readonly subnetIds: string[];
  readonly spare: boolean;
}

export interface GroupChanges {
  /** Whether the launch template names the type. EKS then rolls a new one out node by node, but it takes just one. */
  readonly typeInTemplate: string;
  readonly namePrefix: string;
  /** They stop a plan that would end all the nodes at once. */
  readonly checks: TerraformCondition[];
}

export function groupChanges(scope: IConstruct, deployed: DeployedHost, wanted: Wanted): GroupChanges {
  const { instanceTypes, amiType, subnetIds } = wanted;
  const named = (...prefixes: string[]): string =>
    expr`[for group in ${deployed.nodeGroups} : group if anytrue([for start in ${prefixes} : startswith(group.node_group_name, start)])]`;
  const serving = (groups: string): string =>
    expr`[for group in ${groups} : group if contains(["ACTIVE", "UPDATING", "DEGRADED"], group.status)]`;

  const sameTypes = expr`try(join(",", group.instance_types), "") == join(",", ${instanceTypes})`;
  const staysOnGroup = expr`anytrue([for group in ${named(TYPES_ON_GROUP)} : ${sameTypes}])`;
  const typeInTemplate = expr`length(${instanceTypes}) == 1 && !${staysOnGroup}`;
  const namePrefix = expr`${typeInTemplate} ? ${TYPE_IN_TEMPLATE} : ${TYPES_ON_GROUP}`;

  const hasSpare = expr`${wanted.spare} && length(${serving(named(SPARE))}) > 0`;
  const check = (change: string, unchanged: string): TerraformCondition =>
    planCheck(
      scope,
      expr`${hasSpare} || alltrue([for group in ${serving(named(TYPES_ON_GROUP, TYPE_IN_TEMPLATE))} : ${unchanged}])`,
      `for this change of ${change}, EKS must end all the nodes before it makes new ones, and every control plane ` +
        "would stop. First deploy nodes: { spare: true } without the change, then the change, then remove spare.",
    );
  return {
    typeInTemplate,
    namePrefix,
    checks: [
      check("instanceTypes", expr`${typeInTemplate} ? startswith(group.node_group_name, ${namePrefix}) : ${sameTypes}`),
      check("architecture", expr`group.ami_type == ${amiType}`),
      // The plan knows how many subnets there will be, but not the id of a new one.
      check("zones", expr`length(group.subnet_ids) == length(${subnetIds})`),
      check("subnets", expr`length(setsubtract(group.subnet_ids, ${subnetIds})) == 0`),
    ],
  };
}
