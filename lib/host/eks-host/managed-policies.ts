import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { AwsEnvironment } from "../../core/stack";
import type { Role } from "../../identity/role";

/** Attaches policies that AWS maintains for its own programs, whose needs change with their versions. */
export function attachAwsPolicies(role: Role, names: readonly string[]): IamRolePolicyAttachment[] {
  return names.map((name) => {
    const policyArn = AwsEnvironment.of(role).arn("iam", `policy/${name}`, { region: "", account: "aws" });
    return new IamRolePolicyAttachment(role, name, { role: role.roleName, policyArn });
  });
}
