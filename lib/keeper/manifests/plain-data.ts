import { Token } from "cdktf";
import type { Path, Problem } from "../../core/value-path";

export const MAX_DEPTH = 200;

const FIXES: Readonly<Record<string, string>> = {
  Date: "Give its text, as from toISOString().",
  Buffer: 'Give its text, or toString("base64") where the field takes base64.',
  Map: "Give Object.fromEntries of it.",
  Set: "Give an array.",
  Promise: "Await it first.",
};

/** Each value in a manifest that JSON cannot carry. Terraform values pass. */
export function dataProblems(value: unknown, path: Path, parents: readonly unknown[] = []): Problem[] {
  const problem = (message: string): Problem[] => [{ path, message }];
  if (typeof value === "string") {
    return value.isWellFormed() ? [] : problem("has half of a surrogate pair. Give whole characters, or base64.");
  }
  if (typeof value === "number") {
    return Number.isFinite(value) ? [] : problem(`is ${value}, which JSON cannot hold. Give a finite number.`);
  }
  if (value === null || typeof value === "boolean") return [];
  if (value === undefined) return problem("is undefined. Leave it out of the list.");
  const type = foreignType(value);
  if (type) {
    return problem(
      `is of type ${type}, which JSON cannot hold. ${FIXES[type] ?? "Give text, a number or plain data."}`,
    );
  }
  if (Token.isUnresolved(value)) return [];
  if (parents.includes(value)) return problem("contains itself. Give plain data.");
  if (parents.length > MAX_DEPTH) return problem(`is over ${MAX_DEPTH} levels deep. Give flatter data.`);
  const inside = [...parents, value];
  if (Array.isArray(value)) return [...value].flatMap((item, index) => dataProblems(item, [...path, index], inside));
  return Object.entries(value).flatMap(([key, item]) =>
    item === undefined ? [] : [key, item].flatMap((part) => dataProblems(part, [...path, key], inside)),
  );
}

/** The name of a type whose content is not in its fields. A client library's model has it there, and passes. */
function foreignType(value: NonNullable<unknown>): string | undefined {
  if (typeof value !== "object") return typeof value;
  if (Array.isArray(value)) return undefined;
  const name = (value.constructor as Function | undefined)?.name;
  if (Object.prototype.toString.call(value) !== "[object Object]") return name ?? "object";
  const prototype: unknown = Object.getPrototypeOf(value);
  if (!prototype || !Object.getPrototypeOf(prototype) || Token.isUnresolved(value)) return undefined;
  const { toJSON, node } = value as { toJSON?: () => unknown; node?: { scopes?: unknown } };
  const isScalar = typeof toJSON === "function" && typeof toJSON.call(value) !== "object";
  return isScalar || node?.scopes || Object.keys(value).length === 0 ? name : undefined;
}
