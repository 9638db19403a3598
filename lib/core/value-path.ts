/** Paths into plain data, such as a chart's values, so that a check can say where a problem is. */
import { Token } from "cdktf";

export type Path = readonly (string | number)[];
export type Values = Readonly<Record<string, unknown>>;

/** What is wrong at a path. The message follows the path's name: "is missing. Give …". */
export interface Problem {
  readonly path: Path;
  readonly message: string;
}

/** One problem if the condition holds, else none. */
export function problemIf(condition: unknown, path: Path | string, message: string): Problem[] {
  return condition ? [{ path: toPath(path), message }] : [];
}

export function toPath(path: Path | string): Path {
  return typeof path === "string" ? path.split(".") : path;
}

/** As in JavaScript: `pools[0].labels["example.org/team"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === "string" && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`))
    .join("")
    .replace(/^\./, "");
}

export function isMap(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !Token.isUnresolved(value);
}

export function valueAt(data: unknown, path: Path | string): unknown {
  return toPath(path).reduce((value, step) => (value as Values | null | undefined)?.[step], data);
}

/** A map that holds just that value at that path. */
export function nest(path: Path | string, value: unknown): Values {
  return toPath(path).reduceRight((inner, step) => ({ [step]: inner }), value) as Values;
}

/** Merges as Helm does: maps key by key, while anything else replaces what was there. */
export function merge(...layers: readonly Values[]): Values {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const before = merged.get(key);
    if (value !== undefined) merged.set(key, isMap(before) && isMap(value) ? merge(before, value) : value);
  }
  return Object.fromEntries(merged);
}

/** The path of everything in a map that is not a map itself. */
export function leaves(data: Values): Path[] {
  return Object.entries(data).flatMap(([key, value]): Path[] => {
    if (value === undefined) return [];
    return isMap(value) ? leaves(value).map((path) => [key, ...path]) : [[key]];
  });
}

/** Problems found in a part, as seen from the whole. */
export function under(path: Path | string, problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...toPath(path), ...problem.path] }));
}

/** Names a path as its author knows it: as a property, or by file and line. */
export type Locate = (path: Path) => string;

/** Problems as sentences, for `refuse`. */
export function explain(problems: readonly Problem[], locate: Locate = formatPath): string[] {
  return problems.map(({ path, message }) => `${locate(path)} ${message}`);
}

/** Values, and where they were written. */
export interface LocatedValues {
  readonly values: Values;
  readonly locate: Locate;
}

/** Whether there is more than empty text, lists and maps. */
export function hasContent(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(hasContent);
  return value !== undefined && value !== null && value !== "";
}
