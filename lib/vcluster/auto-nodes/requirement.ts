/** What an engine offers if it can ask a vCluster Platform for nodes by itself, and the rules for its pools. */
import { type ITerraformDependable, type TerraformResource, Token } from "cdktf";
import { notOneOf } from "../../core/spelling";
import { type Problem, type Values, problemIf } from "../../core/value-path";
import type { IHostCluster } from "../../host/types";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"] as const;

/** A condition on a node type, such as `{ property: "instance-type", values: ["t3.large"] }`. */
export interface Requirement {
  readonly property: string;
  /** @default "In" */
  readonly operator?: (typeof OPERATORS)[number];
  readonly value?: string;
  readonly values?: readonly string[];
}

export interface IAutoNodesClient {
  /** The namespace that the Platform runs in. */
  readonly platformNamespace: string;
  /** Adds an entry to `privateNodes.autoNodes`. It is read at synth, so its lists may still grow. */
  addProvider(entry: Values, needs: readonly ITerraformDependable[]): void;
  /** The cluster's record in the Platform that runs on that host. With it go the nodes launched for the cluster. */
  registration(platformHost: IHostCluster): TerraformResource;
}

/** vCluster checks these as its pod starts. */
export function requirementProblems({ property, operator = "In", value, values = [] }: Requirement): Problem[] {
  const malformed = [
    ...notOneOf("operator", operator, OPERATORS),
    ...problemIf(
      typeof values === "string" && !Token.isUnresolved(values),
      "values",
      "is not a list. For one, write value.",
    ),
  ];
  if (malformed.length > 0) return malformed;
  const given = Boolean(value) || values.length > 0;
  const takesNone = operator === "Exists" || operator === "DoesNotExist";
  return [
    ...problemIf(!property, "property", 'is missing. Name one, like "instance-type".'),
    ...problemIf(value && values.length > 0, "values", "is set beside value. Keep one of them."),
    ...problemIf(!given && !takesNone, "values", `is missing, and ${operator} needs some. Add them.`),
    ...problemIf(given && takesNone, "operator", `is ${operator}, which takes no value. Remove that, or use In.`),
  ];
}
