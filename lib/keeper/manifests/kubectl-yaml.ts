import { isUtf8 } from "node:buffer";
import { Token } from "cdktf";
import { type Node, Scalar, type YAMLMap, isAlias, isMap, isScalar, isSeq } from "yaml";
import { type Path, formatPath } from "../../core/value-path";
import { UnreadableFile, type YamlStream, quote } from "../../core/yaml-stream";
import { MAX_DEPTH } from "./plain-data";

const TAG = "tag:yaml.org,2002:";
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(|~|null|Null|NULL)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
/** A schema's bounds are floating-point numbers to the API too, and many CRDs give the largest int64 there. */
const BOUNDS: readonly unknown[] = ["minimum", "maximum"];

/** How much aliases may still add. */
interface Budget {
  values: number;
  characters: number;
}

/**
 * YAML as the data that kubectl makes of it. That is YAML 1.1 without dates and base 60, with Go's numbers, and with
 * the last of two equal keys winning.
 */
export class KubectlYaml {
  constructor(
    private readonly stream: YamlStream,
    /** Keeps cdktf from taking text for a token. */
    private readonly protect: (text: string) => string,
    private readonly budget: Budget,
  ) {}

  /** `alias` is the outermost one that led here. */
  public read(written: unknown, path: Path = [], alias?: Node, depth = 0): unknown {
    if (!written) return null;
    const node = this.stream.resolve(written as Node);
    alias ??= isAlias(written) ? written : undefined;
    if (alias) this.spend(alias, node);
    if (depth > MAX_DEPTH) {
      throw this.fault(
        alias ?? node,
        `this is over ${MAX_DEPTH} levels deep. Look for an alias inside its own anchor.`,
      );
    }
    if (isScalar(node)) return this.readScalar(node, path);
    if (node.tag && node.tag !== `${TAG}map` && node.tag !== `${TAG}seq`) {
      throw this.fault(node, `JSON has no ${node.tag.replace(TAG, "!!")}. Write a plain list or map.`);
    }
    if (isSeq(node)) return node.items.map((item, index) => this.read(item, [...path, index], alias, depth + 1));
    return Object.fromEntries(this.readEntries(node as YAMLMap<Node>, path, alias, depth + 1));
  }

  /** `file:line` of a value, or of the nearest one around it that is written there. */
  public place(root: Node | null, path: Path): string {
    const nodes = path.map((_, end) => (isMap(root) ? root.getIn(path.slice(0, end + 1), true) : undefined));
    const node = (nodes.findLast(Boolean) as Node | undefined) ?? root;
    return node ? this.stream.placeOf(node) : this.stream.name;
  }

  public locate(root: Node | null, path: Path): string {
    return `${this.place(root, path)}: ${formatPath(path) || "the document"}`;
  }

  private readEntries(map: YAMLMap<Node>, path: Path, alias: Node | undefined, depth: number): [string, unknown][] {
    return map.items.flatMap(({ key, value }): [string, unknown][] => {
      if (isScalar(key) && key.type === Scalar.PLAIN && key.source === "<<") {
        const sources = [this.read(value, path, alias, depth)].flat();
        if (sources.some((source) => typeof source !== "object" || !source || Array.isArray(source))) {
          throw this.fault(key, "<< takes a map, or a list of maps.");
        }
        return sources.toReversed().flatMap((source) => Object.entries(source as object));
      }
      const name = this.read(key, path, alias, depth);
      if (typeof name === "object") {
        throw this.fault(key ?? map, "a key must be text. Put it in quotes, or fill in any {{ template }} first.");
      }
      return [[String(name), this.read(value, [...path, String(name)], alias, depth)]];
    });
  }

  private readScalar(node: Scalar, path: Path): unknown {
    const { source = "", tag } = node;
    const refusal = (problem: string): Error => this.fault(node, `${formatPath(path) || "the document"} ${problem}`);
    if (tag === `${TAG}binary`) {
      const bytes = Buffer.from(source, "base64");
      if (!isUtf8(bytes)) throw refusal("is !!binary that is not text. Remove the tag, and the base64 stays as it is.");
      return this.protect(bytes.toString());
    }
    if (!source.isWellFormed()) throw refusal("has half of a surrogate pair. Write the whole character.");
    const isTyped = tag ? /:(bool|int|float|null)$/.test(tag) : node.type === Scalar.PLAIN;
    if (!isTyped) return this.protect(source);
    if (NULL.test(source)) return null;
    if (TRUE.test(source) || FALSE.test(source)) return TRUE.test(source);
    const digits = /^[-+.\d]/.test(source) ? source.replaceAll("_", "") : "";
    const [, sign, whole] = INTEGER.exec(digits) ?? [];
    const size = Number(whole?.replace(/^0(?=\d)/, "0o"));
    const number = whole ? (sign === "-" ? 0 - size : size) : FLOAT.test(digits) ? Number(digits) : NaN;
    if (!Number.isFinite(number) && !NOT_FINITE.test(source)) return this.protect(source);
    const isExact = whole
      ? Number.isSafeInteger(number) || BOUNDS.includes(path.at(-1))
      : // cdktf takes a few numbers for its tokens.
        Number.isFinite(number) && !Token.isUnresolved(this.protect(String(number)));
    if (isExact) return number;
    throw refusal(`is ${quote(source)}, a number that would not arrive as written. If it is text, put it in quotes.`);
  }

  private spend(alias: Node, node: Node): void {
    const { budget } = this;
    budget.values -= 1;
    budget.characters -= isScalar(node) ? (node.source?.length ?? 0) : 0;
    if (budget.values < 0 || budget.characters < 0) {
      throw this.fault(alias, "with its aliases expanded, the YAML is too large. Look for aliases of aliases.");
    }
  }

  private fault(node: Node, problem: string): UnreadableFile {
    return new UnreadableFile(`${this.stream.placeOf(node)}: ${problem}`);
  }
}
