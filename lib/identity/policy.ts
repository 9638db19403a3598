import { json } from "../core/terraform";

/** IAM conditions: operator, then key, then value. */
export type Conditions = Readonly<Record<string, Readonly<Record<string, string | readonly string[]>>>>;

/** One statement of an IAM policy. */
export interface PolicyStatement {
  /** @default "Allow" */
  readonly effect?: "Allow" | "Deny";
  readonly actions: readonly string[];
  /** Left out only in a trust policy. */
  readonly resources?: readonly string[];
  /** Given only in a trust policy or a resource's own policy. */
  readonly principals?: Readonly<Partial<Record<"AWS" | "Service" | "Federated", string | readonly string[]>>>;
  readonly conditions?: Conditions;
}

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
