import { DataAwsIamRole } from "@cdktf/provider-aws/lib/data-aws-iam-role";
import { DataAwsIamRoles } from "@cdktf/provider-aws/lib/data-aws-iam-roles";
import type { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import type { Construct } from "constructs";
import { planCheck } from "../core/errors";
import { oncePerStack } from "../core/stack";
import { expr, numberExpr } from "../core/terraform";

const REGION_TAG = "virtual-clusters/region";

export function hasAgreedName({ tagsInput = {} }: Pick<IamRole, "tagsInput">): boolean {
  return REGION_TAG in tagsInput;
}

/**
 * For a role whose name a handoff fixes, and which so cannot have the region in it: stops the plan if the same
 * cluster name in another region has taken it.
 */
export function claimAgreedName(role: Construct & { readonly resource: IamRole }, name: string, region: string): void {
  const all = oncePerStack(role, "roles", (parent, id) => new DataAwsIamRoles(parent, id));
  const owner = expr`try(self.tags[${REGION_TAG}], ${region})`;
  const problem =
    `the role ${name} belongs to a cluster of the same name in ${owner}, and IAM's names hold in all regions. ` +
    "Ask the platform team to make this cluster under another id or stack name.";
  new DataAwsIamRole(role, "existing", {
    name,
    count: numberExpr`contains(${all.fqn}.names, ${name}) ? 1 : 0`,
    lifecycle: { postcondition: [planCheck(role, expr`${owner} == ${region}`, problem)] },
  });
  role.resource.tags = { [REGION_TAG]: region };
}
