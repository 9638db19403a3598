/** A short notation for which keys a part of a file takes, and of what type. */

export type Shape =
  | { readonly type: "text" | "switch" | "switchOrAuto" | "integer" | "any" }
  | { readonly type: "list"; readonly item: Shape; readonly orOneItem?: boolean }
  | { readonly type: "map"; readonly item: Shape }
  | Section;

export interface Section {
  readonly type: "section";
  readonly keys: ReadonlyMap<string, Shape>;
  readonly required: readonly string[];
}

export const TEXT: Shape = { type: "text" };
export const ANY: Shape = { type: "any" };

export function list(item: Shape): Shape {
  return { type: "list", item };
}

/** Keys of the user's choice. */
export function map(item: Shape): Shape {
  return { type: "map", item };
}

const MARKS: Readonly<Record<string, Shape>> = {
  "": TEXT,
  "?": { type: "switch" },
  "??": { type: "switchOrAuto" },
  "#": { type: "integer" },
  "*": ANY,
  "[]": list(TEXT),
  "[*]": list(ANY),
  "[{*}]": list(map(ANY)),
  "{}": map(TEXT),
  "{*}": map(ANY),
};

/**
 * Fixed keys. Each word is a key, with `!` before it if it is required and one of the marks above after it:
 * `"!name replicas# enabled? labels{}"`. Keys with a shape of their own come second.
 */
export function section(words: string, shaped: Readonly<Record<string, Shape>> = {}): Section {
  const keys = new Map(Object.entries(shaped));
  const required: string[] = [];
  for (const [, needed, key = "", mark = ""] of words.matchAll(/(!?)(\w+)(\S*)/g)) {
    const shape = MARKS[mark];
    if (!shape) throw new Error(`"${key}${mark}" has an unknown mark.`);
    keys.set(key, shape);
    if (needed) required.push(key);
  }
  return { type: "section", keys, required };
}

/** The same shape for each of several keys. */
export function each(keys: string, shape: Shape): Record<string, Shape> {
  return Object.fromEntries(keys.split(/\s+/).map((key) => [key, shape]));
}

/** A section with more keys, or other shapes for some. */
export function extend(base: Section, words: string, shaped: Readonly<Record<string, Shape>> = {}): Section {
  const more = section(words, shaped);
  return {
    type: "section",
    keys: new Map([...base.keys, ...more.keys]),
    required: [...base.required, ...more.required],
  };
}
