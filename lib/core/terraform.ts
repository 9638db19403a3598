/**
 * The one layer between JavaScript values and Terraform's template language.
 *
 * Every string in cdktf's output is a template, so `${HOME}` in a user's command would be evaluated. Pass a user's
 * string through `text`, and any document through `json`. Their results may be nested in each other and in `expr`.
 */
import { type IResolvable, type IResolveContext, Token } from "cdktf";
import { hclProblem } from "./synth-mode";

/** How a string token and a number token look inside a string. */
const TOKEN = /(\$\{TfToken\[[\w:.-]+\]\}|-\d\.\d+e\+\d{3})/;
/** Those, and the tokens of lists and maps. */
const ANY_TOKEN = /\{TfToken\[|-\d\.\d+e\+\d{3}/;
/** `%{`, a `${` that is no token's, and the two characters after which Terraform takes a token's `${` for text. */
const TEMPLATE_SYNTAX = /%\{|\$\{(?!TfToken\[)|\r|\$(\$\{|-\d)/;
const PLAIN_REFERENCE = /^\$\{([\w.[\]*-]+)\}$/;
// oxlint-disable-next-line no-control-regex
const NOT_LITERAL = /["\\\u0000-\u001f]|[$%](?=\{|$)/g;

/** Whether cdktf could find a token of any type in a string. */
function mayHoldToken(value: string): boolean {
  return ANY_TOKEN.test(value);
}

/** What synth knows of a string. */
export function withoutTokens(value: string): string {
  return mayHoldToken(value) ? value.replaceAll(new RegExp(TOKEN, "g"), "") : value;
}

/** The four digits of a `\u` escape. */
export function codeUnit(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, "0");
}

/** Code points, unlike `$${`, mean the same whatever stands before and after them. */
function escape(literal: string): string {
  return literal.replace(NOT_LITERAL, (character) => {
    if (character === "\n") return "\\n";
    if (character === '"' || character === "\\") return `\\${character}`;
    return `\\u${codeUnit(character)}`;
  });
}

/** What a token resolved to: a template already, unless a lazy value gave plain text. */
function embed(resolved: string): string {
  return resolved.includes("${") ? resolved : escape(resolved);
}

function quote(template: string): string {
  return PLAIN_REFERENCE.exec(template)?.[1] ?? `"${template}"`;
}

class Expression implements IResolvable {
  public readonly creationStack: string[] = [];

  constructor(
    private readonly code: readonly string[],
    private readonly values: readonly unknown[],
  ) {}

  public resolve(context: IResolveContext): string {
    const problem = hclProblem(context.scope);
    if (problem) throw new Error(`${context.scope.node.path}: ${problem}`);
    // Inside a cdktf function call references lose their braces, which those in our quoted strings need.
    const nested = context.suppressBraces;
    context.suppressBraces = false;
    const source = this.code.reduce((head, tail, index) => head + render(this.values[index - 1], context) + tail);
    return nested ? `(${source})` : `\${${source}}`;
  }
}

/** Writes a value in Terraform's syntax. Without a context, its tokens are resolved already. */
function render(value: unknown, context?: IResolveContext): string {
  if (typeof value === "string") {
    if (!context) return quote(embed(value));
    if (!mayHoldToken(value)) return `"${escape(value)}"`;
    const parts = value.split(TOKEN);
    return quote(parts.map((part, i) => (i % 2 ? embed(String(context.resolve(part))) : escape(part))).join(""));
  }
  if (value === undefined || value === null) return "null";
  if (context && Token.isUnresolved(value)) return render(context.resolve(value));
  if (Array.isArray(value)) return `[${value.map((item) => render(item, context)).join(",")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  let entries = "";
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const name = render(key, context);
    entries += `${entries && ","}${name.startsWith('"') ? name : `(${name})`}:${render(item, context)}`;
  }
  return `{${entries}}`;
}

/**
 * A Terraform expression, as a token. The template is code; the values in it are data, and are read at synth.
 */
export function expr(code: TemplateStringsArray, ...values: unknown[]): string {
  return Token.asString(new Expression(code, values));
}

/** `expr` for a list of strings. */
export function listExpr(code: TemplateStringsArray, ...values: unknown[]): string[] {
  return Token.asList(new Expression(code, values));
}

/** `expr` for a number. */
export function numberExpr(code: TemplateStringsArray, ...values: unknown[]): number {
  return Token.asNumber(new Expression(code, values));
}

/** A string that Terraform evaluates to the given text, with the tokens in it resolved. */
export function text(value: string): string {
  return TEMPLATE_SYNTAX.test(value) ? expr`${value}` : value;
}

/** `text` for each key and value. */
export function textMap(map: Readonly<Record<string, string>>): Record<string, string> {
  if (Token.isUnresolved(map)) return map;
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [text(key), text(value)]));
}

/**
 * A string that Terraform evaluates to the JSON (and so YAML) of a value. Number and list tokens keep their type.
 * The value is read at synth, so an array or object may still grow after this call.
 */
export function json(value: unknown): string {
  return expr`jsonencode(${value})`;
}
