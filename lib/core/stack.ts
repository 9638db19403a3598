import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack, Token } from "cdktf";
import { Construct, type IConstruct } from "constructs";
import { refuse } from "./errors";
import { hclProblem } from "./synth-mode";

const SHARED_SCOPE = "virtual-clusters";

/** The one construct of that id which all of a stack's clusters share. `create` must use the parent and id given. */
export function oncePerStack<T extends IConstruct>(
  scope: IConstruct,
  id: string,
  create: (parent: Construct, id: string) => T,
): T {
  const stack = TerraformStack.of(scope);
  refuse(stack, [hclProblem(stack)]);
  const parent = stack.node.tryFindChild(SHARED_SCOPE) ?? new Construct(stack, SHARED_SCOPE);
  return (parent.node.tryFindChild(id) as T | undefined) ?? create(parent, id);
}

/**
 * Whom a stack's default AWS provider acts as, beyond what the environment says, for a program that runs beside
 * Terraform. `ownRole` takes the place of the provider's roles. Ask at synth: the provider may be declared last.
 */
export function providerIdentity(scope: IConstruct, ownRole?: string): { profile?: string; roleArn?: string } {
  const provider = TerraformStack.of(scope)
    .allProviders()
    .find((it): it is AwsProvider => it.terraformResourceType === "aws" && it.alias === undefined);
  if (!provider || ownRole !== undefined) return { profile: provider?.profile, roleArn: ownRole };
  const { profile, assumeRole = [], assumeRoleWithWebIdentity: webIdentity = [] } = provider;
  const roles = Array.isArray(assumeRole) ? assumeRole.filter((it) => it.roleArn) : [];
  const obstacle = [
    (!Array.isArray(assumeRole) || Token.isUnresolved(assumeRole)) && "an assumeRole that only Terraform knows",
    roles.length > 1 && `a chain of ${roles.length} roles in assumeRole`,
    roles.some((it) => it.externalId) && "an externalId in assumeRole",
    !(Array.isArray(webIdentity) && webIdentity.length === 0) && "assumeRoleWithWebIdentity",
  ].filter(Boolean);
  refuse(scope, [
    obstacle.length > 0 &&
      `the AWS provider has ${obstacle.join(" and ")}, but this signs in beside Terraform, with only a profile and ` +
        "one role's ARN. Move the roles to profiles in ~/.aws/config (role_arn, source_profile, external_id, " +
        "web_identity_token_file), and give the provider the last one as its profile.",
  ]);
  return { profile, roleArn: roles[0]?.roleArn };
}

/** The account, partition and region of a stack's default AWS provider, each looked up only if used. */
export class AwsEnvironment {
  public static of(scope: IConstruct): AwsEnvironment {
    return new AwsEnvironment(scope);
  }

  private constructor(private readonly scope: IConstruct) {}

  public get account(): string {
    return oncePerStack(this.scope, "caller", (parent, id) => new DataAwsCallerIdentity(parent, id)).accountId;
  }

  public get region(): string {
    return oncePerStack(this.scope, "region", (parent, id) => new DataAwsRegion(parent, id)).region;
  }

  public get partition(): string {
    return this.partitionData.partition;
  }

  /** `amazonaws.com`, or what stands for it in this partition. */
  public get dnsSuffix(): string {
    return this.partitionData.dnsSuffix;
  }

  /** An ARN in this partition. Region and account default to the stack's; pass `""` where the service has none. */
  public arn(service: string, resource: string, place: { region?: string; account?: string } = {}): string {
    return `arn:${this.partition}:${service}:${place.region ?? this.region}:${place.account ?? this.account}:${resource}`;
  }

  /** The principal that stands for a whole account, whose own policies then say who may act. */
  public accountPrincipal(account?: string): string {
    return this.arn("iam", "root", { region: "", account });
  }

  private get partitionData(): DataAwsPartition {
    return oncePerStack(this.scope, "partition", (parent, id) => new DataAwsPartition(parent, id));
  }
}
