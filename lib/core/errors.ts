import { type TerraformCondition, Token } from "cdktf";
import type { IConstruct } from "constructs";
import { text } from "./terraform";

export const NEEDED_AT_SYNTH =
  "is needed at synth, so it cannot be a Terraform variable or another resource's attribute. Give a literal value.";

/** Input that cannot work. Each problem names a property, its value and the fix. */
export class ConfigError extends Error {
  /** What tells it from other errors. */
  public override readonly name = "ConfigError";

  constructor(scope: IConstruct | string, problems: string | readonly string[]) {
    const place = typeof scope === "string" ? scope : scope.node.path;
    super(
      [problems]
        .flat()
        .map((problem) => `${place}: ${problem}`)
        .join("\n"),
    );
  }
}

/** Throws all the problems found at once. Checks that passed are `false` or `undefined`. */
export function refuse(scope: IConstruct, problems: readonly (string | false | undefined)[]): void {
  const found = problems.filter((problem) => typeof problem === "string");
  if (found.length > 0) throw new ConfigError(scope, found);
}

/** Whether a value, or any item in it, is only known at deploy time. */
export function hasToken(value: unknown): boolean {
  return Token.isUnresolved(value) || (Array.isArray(value) && value.some(hasToken));
}

/** Refuses deploy-time values for properties that decide which resources exist, or that are checked at synth. */
export function requireLiterals(scope: IConstruct, props: Readonly<Record<string, unknown>>): void {
  refuse(
    scope,
    Object.entries(props).map(([name, value]) => hasToken(value) && `${name} ${NEEDED_AT_SYNTH}`),
  );
}

/** The problem with a list whose items are gone through at synth, if the whole of it is one token. */
export function unknownLengthProblem(name: string, list: readonly unknown[] | undefined): string | false {
  return (
    Token.isUnresolved(list) && `${name} must have a length known at synth. Give an array; its items may be variables.`
  );
}

/** The items of a list that synth can check: none that is a token, and none at all if the list is one. */
export function literalItems(list: readonly string[] = []): string[] {
  return Token.isUnresolved(list) ? [] : list.filter((item) => !Token.isUnresolved(item));
}

/** Whether text is given, known at synth, and not of a pattern. */
export function unlike(value: string | undefined, pattern: RegExp): boolean {
  return value !== undefined && !Token.isUnresolved(value) && !pattern.test(value);
}

/** The problem with a number that must be whole and in a range, if it has one. Tokens pass. */
export function integerProblem(name: string, value: number | undefined, min: number, max: number): string | false {
  return (
    value !== undefined &&
    !Token.isUnresolved(value) &&
    !(Number.isInteger(value) && value >= min && value <= max) &&
    `${name} is ${value}. Give a whole number from ${min} to ${max}.`
  );
}

/** A precondition or postcondition, for what only the plan can find out. The message reads like a `ConfigError`. */
export function planCheck(scope: IConstruct, condition: string, problem: string): TerraformCondition {
  return { condition, errorMessage: text(`${scope.node.path}: ${problem}`) };
}

/** The options behind a switch that takes `true`, `false` or options, if it is on. */
export function switchedOptions<Options extends object>(value: boolean | Options): Partial<Options> | undefined {
  return value === true ? {} : value || undefined;
}
