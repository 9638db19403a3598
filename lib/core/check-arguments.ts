/** Holds what a user passes to the public types at run time, since it may come from JSON, YAML or JavaScript. */
import { Token } from "cdktf";
import { Construct, type IConstruct } from "constructs";
import { ConfigError, NEEDED_AT_SYNTH } from "./errors";
import { mismatch } from "./mismatch";
import { type ObjectShape, type Shape, alternatives, publicShapes } from "./shapes";
import { closest, suggest } from "./spelling";
import { type Problem, type Values, explain, problemIf, under } from "./value-path";

/** The keys of these parameters are named without the parameter's own name. */
const BAGS = ["props", "options"];

/** A construct, one that is yet to be made, or nothing for a factory, whose own name then stands for the place. */
type Place = IConstruct | [scope: IConstruct, id: string] | undefined;

/**
 * Refuses every unknown key, missing key and wrong type in a call's arguments. Give them in order, without the scope
 * and the id.
 */
export function checkArguments(place: Place, call: string, ...values: unknown[]): void {
  const problems = publicShapes().calls[call]!.flatMap(({ name, shape, optional }, index) => {
    if (optional && values[index] === undefined) return [];
    return problemsOf(values[index], shape).map(({ path, message }) => ({
      path: path.length > 0 && BAGS.includes(name) ? path : [name, ...path],
      message,
    }));
  });
  if (problems.length === 0) return;
  const scope = Array.isArray(place) ? `${place[0].node.path}/${place[1]}` : (place ?? call);
  throw new ConfigError(scope, explain(problems));
}

function problemsOf(value: unknown, id: number): Problem[] {
  const shapes = alternatives(id);
  if (Token.isUnresolved(value)) return problemIf(!shapes.some(takesTokens), [], NEEDED_AT_SYNTH);
  const outcomes = shapes.filter((shape) => isOfKind(value, shape)).map((shape) => problemsWithin(value, shape));
  // Of several forms, the author most likely meant the one with the fewest faults.
  return outcomes.toSorted((a, b) => a.length - b.length)[0] ?? [{ path: [], message: mismatch(value, shapes) }];
}

/** Synth acts on a switch, a choice and a set of options, so none of these can wait for Terraform. */
function takesTokens(shape: Shape): boolean {
  if (shape.kind === "object") return shape.rest !== undefined && Object.keys(shape.fields).length === 0;
  return ["any", "token", "string", "number", "list"].includes(shape.kind);
}

function isOfKind(value: unknown, shape: Shape): boolean {
  switch (shape.kind) {
    case "any":
      return true;
    case "literal":
      return value === shape.value;
    case "number":
      return Number.isFinite(value);
    case "list":
      return Array.isArray(value);
    case "instance":
      return isInstance(value, shape.name);
    case "object":
      // A construct stands for an interface that it implements, such as a network or a role.
      if (Construct.isConstruct(value)) return shape.required.length > 0 && shape.required.every((key) => key in value);
      return Object.prototype.toString.call(value) === "[object Object]";
    default:
      return typeof value === shape.kind;
  }
}

/** By name, since the shapes are data, and an app may hold two copies of a package. */
function isInstance(value: unknown, name: string): boolean {
  const prototype: object | null = typeof value === "object" && value !== null ? Object.getPrototypeOf(value) : null;
  return prototype !== null && (prototype.constructor.name === name || isInstance(prototype, name));
}

function problemsWithin(value: unknown, shape: Shape): Problem[] {
  if (shape.kind === "list") {
    return Array.from(value as unknown[]).flatMap((item, index) => under([index], problemsOf(item, shape.item)));
  }
  return shape.kind === "object" && !Construct.isConstruct(value) ? fieldProblems(value as Values, shape) : [];
}

function fieldProblems(object: Values, shape: ObjectShape): Problem[] {
  const { fields, required, rest } = shape;
  // What implements an interface, as a class or with methods, may have members of its own beside those.
  const isPlain =
    [undefined, "Object"].includes(Object.getPrototypeOf(object)?.constructor.name) &&
    !(required.length > 0 && Object.values(object).some((value) => typeof value === "function"));
  const meant = new Set<string | undefined>();
  const given = Object.entries(object).flatMap(([key, value]) => {
    const id = Object.hasOwn(fields, key) ? fields[key] : rest;
    if (value === undefined) return [];
    if (id !== undefined) return under([key], problemsOf(value, id));
    meant.add(closest(key, Object.keys(fields)));
    return problemIf(isPlain, [key], `is not a known key. ${whereItBelongs(key, shape)}`);
  });
  const missing = required.filter((key) => object[key] === undefined && !(isPlain && meant.has(key)));
  return [...given, ...missing.flatMap((key) => under([key], problemsOf(undefined, fields[key]!)))];
}

function whereItBelongs(key: string, { fields }: ObjectShape): string {
  const known = Object.keys(fields);
  const parents = known.filter((name) =>
    alternatives(fields[name]!).some((it) => it.kind === "object" && Object.hasOwn(it.fields, key)),
  );
  const isMisspelt = closest(key, known) !== undefined;
  return parents.length > 0 && !isMisspelt ? `It belongs under ${parents.join(" or ")}.` : suggest(key, known);
}
