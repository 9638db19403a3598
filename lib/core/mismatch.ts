/** The words for a value that has none of the shapes that its place takes. */
import { Construct } from "constructs";
import type { Shape } from "./shapes";
import { closest } from "./spelling";

/** It follows the place's name: `is "false". Give true or false, without quotes.` */
export function mismatch(value: unknown, shapes: readonly Shape[]): string {
  const choices = shapes.flatMap((shape) => (shape.kind === "literal" ? shape.value : []));
  const takes = (kind: Shape["kind"]): boolean => shapes.some((shape) => shape.kind === kind);
  const found = `is ${describe(value, choices.length > 0 || takes("number"))}.`;
  const wanted = [...new Set(shapes.flatMap(nameOf))].join(" or ");

  if (typeof value === "string") {
    const isQuoted = choices.some((it) => typeof it !== "string" && String(it) === value);
    if (isQuoted || (takes("number") && /^-?[\d.]+$/.test(value))) return `${found} Give ${value}, without quotes.`;
    const likely = closest(
      value,
      choices.filter((it) => typeof it === "string"),
    );
    if (likely !== undefined) return `${found} Did you mean "${likely}"?`;
  }
  if (takes("string") && ["number", "boolean"].includes(typeof value)) return `${found} Give it as text, in quotes.`;
  return `${found} Give ${wanted}.`;
}

/** Text may be a key or a password, so it is shown only where a word or a number was expected. */
function describe(value: unknown, showsText: boolean): string {
  if (value === undefined) return "missing";
  if (typeof value === "string") return showsText ? JSON.stringify(value) : "text";
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return "a list";
  if (Construct.isConstruct(value)) return `the construct ${value.node.path}`;
  const name: string = Object.getPrototypeOf(value)?.constructor.name ?? "Object";
  return name === "Object" ? "an object" : `an instance of ${name}`;
}

function nameOf(shape: Shape): string[] {
  switch (shape.kind) {
    case "literal":
      return [JSON.stringify(shape.value)];
    case "string":
      return ["text"];
    case "number":
    case "function":
    case "list":
      return [`a ${shape.kind}`];
    case "instance":
      return shape.factories.length > 0
        ? shape.factories.map((factory) => `the result of ${factory}`)
        : [`an instance of ${shape.name}`];
    case "object":
      return [shape.required.length > 0 ? `an object with ${shape.required.join(", ")}` : "an object"];
    default:
      return [];
  }
}
