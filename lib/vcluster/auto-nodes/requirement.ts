import { Token } from "cdktf";
import { notOneOf } from "../../core/spelling";
import { type Problem, problemIf } from "../../core/value-path";
import type { Requirement } from "./pool-options";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"] as const;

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
