import { json } from "../core/terraform";

/** One statement of an IAM policy. */
export interface PolicyStatement {
  /**
   * Whether it allows or denies.
   * @default "Allow"
   */
  readonly effect?: "Allow" | "Deny";
  /** Like `s3:GetObject`. */
  readonly actions: readonly string[];
  /**
   * The ARNs that it applies to. They are left out only in a trust policy.
   * @default - none
   */
  readonly resources?: readonly string[];
  /**
   * Whom it applies to, in a trust policy or a resource's own policy.
   * @default - whoever has the policy
   */
  readonly principals?: Readonly<Partial<Record<"AWS" | "Service" | "Federated", string | readonly string[]>>>;
  /**
   * By operator, then key.
   * @default - none
   */
  readonly conditions?: Readonly<Record<string, Readonly<Record<string, string | readonly string[]>>>>;
}

export type Conditions = NonNullable<PolicyStatement["conditions"]>;

/** Something that can be given permissions. */
export interface IGrantable {
  /** Repeating a statement changes nothing. */
  addToPolicy(statement: PolicyStatement): void;
}

/** The JSON of a policy. */
export function policyDocument(statements: readonly PolicyStatement[]): string {
  return json({
    Version: "2012-10-17",
    Statement: statements.map((statement) => ({
      Effect: statement.effect ?? "Allow",
      Principal: statement.principals,
      Action: statement.actions,
      Resource: statement.resources,
      Condition: statement.conditions,
    })),
  });
}
