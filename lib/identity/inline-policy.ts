import { IamRolePolicy, type IamRolePolicyConfig } from "@cdktf/provider-aws/lib/iam-role-policy";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { type PolicyStatement, policyDocument } from "./policy";

/** A role's grants, as one inline policy that exists once there is a grant. Until then it stands for the role. */
export class InlinePolicy implements ITerraformDependable {
  private readonly statements = new Map<string, PolicyStatement>();
  private resource?: IamRolePolicy;

  constructor(
    public readonly scope: Construct,
    private readonly roleName: string,
    private readonly role: ITerraformDependable,
    private readonly name: () => Pick<IamRolePolicyConfig, "name" | "lifecycle">,
  ) {}

  public get fqn(): string {
    return (this.resource ?? this.role).fqn;
  }

  public add(statement: PolicyStatement): void {
    this.statements.set(JSON.stringify(statement), statement);
    const policy = policyDocument([...this.statements.values()]);
    this.resource ??= new IamRolePolicy(this.scope, "policy", {
      ...this.name(),
      role: this.roleName,
      policy,
      dependsOn: [this.role],
    });
    this.resource.policy = policy;
  }
}
