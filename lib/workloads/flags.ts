import { Token } from "cdktf";
import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import { expr } from "../core/terraform";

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

/** Flags as `--name=value`. Those that are `undefined` are left out, and lists are joined with commas. */
export function flags(values: Readonly<Record<string, string | number | boolean | string[] | undefined>>): string[] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name}=${Array.isArray(value) ? value.join(",") : value}`);
}

/** A user's text as part of an argument or variable, where Kubernetes would expand `$(NAME)` and `$$`. */
export function literalArgument(value: string): string {
  if (!Token.isUnresolved(value)) return value.replaceAll("$", () => "$$");
  return expr`replace(${value}, "$", "$$")`;
}
