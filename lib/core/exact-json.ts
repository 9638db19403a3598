/** Terraform normalizes every string to NFC. In JSON, escapes keep a text's code points from that. */
import { type IResolvable, Token } from "cdktf";
import { codeUnit, expr, json } from "./terraform";

/** A noncharacter, which stands for JSON's `\u` until Terraform has encoded the document. */
const UNICODE_ESCAPE = "\ufdd0";

/** `json` for a document whose text must keep every code point. It too is read at synth. */
export function exactJson(value: unknown): string {
  return Token.asString({
    creationStack: [],
    resolve: (): string =>
      hasUnstableText(value)
        ? expr`replace(${json(withUnicodeEscapes(value))}, ${UNICODE_ESCAPE}, ${"\\u"})`
        : json(value),
  } satisfies IResolvable);
}

/** A mark may also join what comes to stand before it, such as the `n` of an encoded line break. */
function isUnstable(value: string): boolean {
  return /[\p{M}\ufdd0]/u.test(value) || value !== value.normalize();
}

function isData(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Token.isUnresolved(value);
}

function hasUnstableText(value: unknown): boolean {
  if (typeof value === "string") return isUnstable(value);
  return isData(value) && Object.entries(value).some(([key, item]) => isUnstable(key) || hasUnstableText(item));
}

function withUnicodeEscapes(value: unknown): unknown {
  if (typeof value === "string") {
    return isUnstable(value) ? value.replace(/[\u0080-\uffff]/g, (unit) => UNICODE_ESCAPE + codeUnit(unit)) : value;
  }
  if (!isData(value)) return value;
  if (Array.isArray(value)) return value.map(withUnicodeEscapes);
  return Object.fromEntries(Object.entries(value).map((entry) => entry.map(withUnicodeEscapes)));
}
