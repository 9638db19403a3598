/** Keeps cdktf from taking text for one of its tokens. Pass the results on to `text` or `json`. */
import { Token, Tokenization } from "cdktf";
import { expr } from "./terraform";

/** What cdktf would look up as a token. It reads any spelling of a number. */
const LOOKALIKE = /[$#&]\{TfToken\[(?:[\w:.-]+\]\})?|-[\d.]+e\+?0*[23]\d\d/g;

/** So that equal texts stay equal. */
const spelled = new Map<string, string>();

/** Text from outside the app, in which nothing is a token, whatever it looks like. */
export function literal(value: string): string {
  return value.replace(LOOKALIKE, (found) => (looksLikeToken(found) ? spell(found) : found));
}

/** `literal` for text that the app put together, and so may have put its own tokens in. */
export function literalButTokens(value: string): string {
  return value.replace(LOOKALIKE, (found) => (looksLikeToken(found) && !isKnownToken(found) ? spell(found) : found));
}

function spell(lookalike: string): string {
  return spelled.getOrInsertComputed(lookalike, () => expr`join("", ${lookalike.split("")})`);
}

function looksLikeToken(found: string): boolean {
  return !found.startsWith("-") || Token.isUnresolved(Number(found)) || Token.isUnresolved([Number(found)]);
}

function isKnownToken(found: string): boolean {
  try {
    if (found.startsWith("-")) return Tokenization.reverseNumber(Number(found)) !== undefined;
    return Tokenization.reverseString(found).tokens.length > 0;
  } catch {
    // cdktf throws at a token that it never made.
    return false;
  }
}
