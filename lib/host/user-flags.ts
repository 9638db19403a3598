import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import { literalArgument } from "./pod-template";

/** Checks the flags that a user gives a program in the property `prop`, and keeps their values as text. */
export function userFlags(
  scope: Construct,
  prop: string,
  given: Readonly<Record<string, string>> = {},
): Record<string, string> {
  requireLiterals(scope, { [prop]: given });
  refuse(
    scope,
    Object.keys(given).map(
      (flag) =>
        !/^[a-z][a-z0-9-]*$/.test(flag) &&
        `${prop} has "${flag}". Give a flag's name without its dashes, like "feature-gates".`,
    ),
  );
  return Object.fromEntries(Object.entries(given).map(([flag, value]) => [flag, literalArgument(value)]));
}
