import { DataAwsIamRole } from "@cdktf/provider-aws/lib/data-aws-iam-role";
import { DataAwsServicePrincipal } from "@cdktf/provider-aws/lib/data-aws-service-principal";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { literalItems } from "../core/errors";
import { NAME_LIMITS, iamName, uniqueName } from "../core/names";
import { AwsEnvironment, oncePerStack } from "../core/stack";
import { expr } from "../core/terraform";
import { InlinePolicy } from "./inline-policy";
import { type IGrantable, type PolicyStatement, policyDocument } from "./policy";
import { type RoleDefaults, applyRoleDefaults } from "./role-defaults";

/** An IAM role that grants can be added to. */
export interface IRole extends IGrantable {
  /** Its name. */
  readonly roleName: string;
  /** Its ARN. */
  readonly roleArn: string;
  /** Depend on this to start after the role has all its grants, later ones too, and to end before it loses them. */
  readonly policy: ITerraformDependable;
}

/** The settings of a `Role`. */
export interface RoleProps {
  /** Who may assume the role. */
  readonly trust: readonly PolicyStatement[];
  /**
   * Its name in IAM.
   * @default - made from the construct's path and the region
   */
  readonly roleName?: string;
  /** The region that the role serves, which parts its name from those of the same app elsewhere. @default - the AWS provider's */
  readonly region?: string;
}

/** An IAM role with no permissions but those granted to it. */
export class Role extends Construct implements IRole {
  /** Uses a role that exists already. Grants go to an inline policy that this stack owns. */
  public static fromName(scope: Construct, id: string, roleName: string): IRole {
    checkArguments([scope, id], "Role.fromName", roleName);
    const role = new Construct(scope, id);
    const source = new DataAwsIamRole(role, "role", { name: roleName });
    // The same app in another region may grant to this role too, and IAM would silently overwrite a namesake.
    const policy = new InlinePolicy(role, roleName, source, () => iamName(role, AwsEnvironment.of(role).region));
    return { roleName, roleArn: source.arn, policy, addToPolicy: (statement) => policy.add(statement) };
  }

  /** Gives every role in an app, a stack or a construct a permissions boundary and a path, your own roles too. */
  public static setDefaults(scope: Construct, options: RoleDefaults): void {
    checkArguments(scope, "Role.setDefaults", options);
    applyRoleDefaults(scope, options);
  }

  /** Its name. */
  public readonly roleName: string;
  /** Its ARN. */
  public readonly roleArn: string;
  /** The resource, for what the props lack. */
  public readonly resource: IamRole;
  private readonly inline: InlinePolicy;

  constructor(scope: Construct, id: string, props: RoleProps) {
    super(scope, id);
    checkArguments(this, "Role", props);
    const { roleName: name, region } = props;
    this.resource = new IamRole(this, "role", {
      ...(name === undefined ? iamName(this, region ?? AwsEnvironment.of(this).region) : { name }),
      assumeRolePolicy: policyDocument(props.trust),
    });
    this.roleName = this.resource.name;
    this.roleArn = this.resource.arn;
    this.inline = new InlinePolicy(this, this.roleName, this.resource, () => ({
      name: uniqueName(this, NAME_LIMITS.role),
    }));
  }

  /** Depend on this to start after the role has all its grants, later ones too, and to end before it loses them. */
  public get policy(): ITerraformDependable {
    return this.inline;
  }

  /** Grants the role something. Repeating a statement changes nothing. */
  public addToPolicy(statement: PolicyStatement): void {
    checkArguments(this, "Role.addToPolicy", statement);
    this.inline.add(statement);
  }
}

/** The trust statement for an AWS service, such as `ec2`, under its name in the stack's partition. */
export function trustService(scope: Construct, serviceName: string): PolicyStatement {
  const principal = oncePerStack(
    scope,
    `${serviceName}-principal`,
    (parent, id) => new DataAwsServicePrincipal(parent, id, { serviceName }),
  );
  return { actions: ["sts:AssumeRole"], principals: { Service: principal.name } };
}

/** One problem for each item that names a role in another way than by its ARN, in which wildcards may stand. */
export function roleArnProblems(name: string, arns?: readonly string[]): string[] {
  return literalItems(arns)
    .filter((arn) => !/^(arn:|\*)/.test(arn))
    .map((arn) => `${name} has "${arn}". Give the role's ARN, like "arn:aws:iam::111122223333:role/admins".`);
}

/** Pod Identity's session tags pass on to the next role, which counts as tagging that session. */
export const ASSUME_ACTIONS = ["sts:AssumeRole", "sts:TagSession"];

/** The trust statement for one role of any account. */
export function trustRole(scope: Construct, roleArn: string): PolicyStatement {
  return {
    actions: ASSUME_ACTIONS,
    // A role named as the principal is stored by its id, and would not be trusted once it was made anew.
    principals: { AWS: AwsEnvironment.of(scope).accountPrincipal(expr`split(":", ${roleArn})[4]`) },
    conditions: { ArnEquals: { "aws:PrincipalArn": roleArn } },
  };
}
