/** The public types as data. The build derives them from the declarations, in scripts/shapes.mjs. */
import { readFileSync } from "node:fs";
import { packagePath } from "../contracts/package-path";

/** A shape names another by its index. */
export type Shape =
  | { readonly kind: "any" | "token" | "string" | "number" | "function" }
  | { readonly kind: "literal"; readonly value: string | number | boolean }
  | { readonly kind: "union"; readonly members: readonly number[] }
  | { readonly kind: "list"; readonly item: number }
  | { readonly kind: "instance"; readonly name: string; readonly factories: readonly string[] }
  | ObjectShape;

export interface ObjectShape {
  readonly kind: "object";
  readonly fields: Readonly<Record<string, number>>;
  readonly required: readonly string[];
  /** The shape under any other key. Without it there may be no other. */
  readonly rest?: number;
}

export interface Parameter {
  readonly name: string;
  readonly shape: number;
  readonly optional: boolean;
}

interface Shapes {
  /** By class for a constructor, and by `Class.method` for the rest. Scopes and ids are left out. */
  readonly calls: Readonly<Record<string, readonly Parameter[]>>;
  readonly shapes: readonly Shape[];
}

let loaded: Shapes | undefined;

export function publicShapes(): Shapes {
  return (loaded ??= JSON.parse(readFileSync(packagePath("dist/library/shapes.json"), "utf8")) as Shapes);
}

/** The shapes that a value may have at a place: the members of a union, or else the one. */
export function alternatives(id: number): Shape[] {
  const shape = publicShapes().shapes[id]!;
  return shape.kind === "union" ? shape.members.flatMap(alternatives) : [shape];
}
