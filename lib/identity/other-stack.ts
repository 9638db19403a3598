import { TerraformStack } from "cdktf";
import type { IConstruct } from "constructs";
import { InlinePolicy } from "./inline-policy";
import type { IRole } from "./role";

/** The problem with a `role` that a construct both grants to and waits for, if its grants go to another stack. */
export function otherStackProblem(scope: IConstruct, role: IRole | undefined): string | false {
  if (!(role?.policy instanceof InlinePolicy)) return false;
  const owner = TerraformStack.of(role.policy.scope);
  return (
    owner !== TerraformStack.of(scope) &&
    `role belongs to the stack "${owner.node.path}", which would hold its grants, so each stack would wait for the other. ` +
      'Give role: Role.fromName(this, "node-role", role.roleName), which keeps the grants in this stack.'
  );
}
