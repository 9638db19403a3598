import { type Node, type Scalar, type YAMLMap, isMap, isScalar, isSeq } from "yaml";
import { closest } from "../../core/spelling";
import { type Path, type Problem, type Values, formatPath } from "../../core/value-path";
import { removal } from "./earlier-releases";
import { ANY, type Section, type Shape, TEXT } from "./shape";
import { adviseOnKey } from "./unknown-key";
import { UnreadableFile, YamlSource, isEmpty, quote } from "./yaml-source";

/** With aliases expanded. A file within the size limit reaches these only by them. */
const LIMITS = { characters: 2 * 1024 * 1024, values: 100_000, depth: 64 };

const EXPECTED = {
  text: "text",
  switch: "true or false",
  switchOrAuto: "true, false or auto",
  integer: "a whole number",
  list: 'a list, with "- " before each item',
  map: 'keys with values, as in "key: value"',
  section: 'keys with values, as in "key: value"',
};

type Entries = Map<string, { readonly key: Node; readonly value: Node | null }>;

/** A YAML file as plain data of a given shape, which remembers the line that each value came from. */
export class ValuesFile {
  public readonly values: Values;
  /** Keys that the shape lacks, and values of the wrong type. Those are not in `values`. */
  public readonly problems: Problem[] = [];
  private readonly source: YamlSource;
  private readonly nodes = new Map<string, Node>();
  private readonly used = { characters: 0, values: 0 };

  constructor(
    name: string,
    private readonly shape: Section,
  ) {
    this.source = new YamlSource(name);
    const { root } = this.source;
    if (!isMap(root)) {
      const found = root ? `${this.source.placeOf(root)}: is ${describe(root)}` : `${name}: is empty`;
      throw new UnreadableFile(`${found}. Write ${EXPECTED.section}.`);
    }
    this.values = (this.read(root, shape, []) ?? {}) as Values;
  }

  /** `file:line: path`. A value that the file lacks gets the line of the nearest section around it. */
  public locate(path: Path): string {
    const node = path.map((_, end) => this.nodes.get(formatPath(path.slice(0, end + 1)))).findLast(Boolean);
    return `${node ? this.source.placeOf(node) : this.source.name}: ${formatPath(path)}`;
  }

  /** Whether the file has a key, even one that is unknown or empty. */
  public has(path: Path): boolean {
    return this.nodes.has(formatPath(path));
  }

  private read(written: Node | null, shape: Shape, path: Path): unknown {
    const node = written && this.expand(written, path.length);
    if (!node || isEmpty(node)) return undefined;
    if (isMap(node)) {
      if (shape.type === "section") return this.readSection(node, shape, path);
      if (shape.type === "map") return this.readMap(node, shape.item, path);
      if (shape.type === "any") return this.readMap(node, ANY, path);
      if (shape.type === "list" && shape.orOneItem) return this.read(node, shape.item, path);
    } else if (isSeq<Node>(node)) {
      if (shape.type === "list") return this.readList(node.items, shape.item, path);
      if (shape.type === "any") return this.readList(node.items, ANY, path);
    } else if (isScalar(node)) {
      const value = readScalar(node, shape);
      if (value !== undefined) return value;
    }
    const expected = EXPECTED[shape.type as keyof typeof EXPECTED];
    this.problems.push({ path, message: `is ${describe(node)}. Write ${expected}.` });
    return undefined;
  }

  private readList(items: readonly Node[], shape: Shape, path: Path): unknown[] {
    return items
      .filter((item) => !isEmpty(item))
      .map((item, index) => this.readAt(item, item, shape, [...path, index]) ?? {});
  }

  private readMap(node: YAMLMap, shape: Shape, path: Path): Values {
    const entries = [...this.entries(node, path)].map(([name, { key, value }]) => {
      // To Helm a null removes one of the chart's defaults, while a label with nothing after it is empty text.
      const blank = shape === TEXT && !(isScalar(value) && value.source) ? "" : null;
      return [name, this.readAt(key, value, shape, [...path, name]) ?? blank];
    });
    return Object.fromEntries(entries) as Values;
  }

  private readSection(node: YAMLMap, section: Section, path: Path): Values {
    const values: Record<string, unknown> = {};
    const entries = this.entries(node, path);
    const unknown = [...entries.keys()].filter((name) => !section.keys.has(name));
    for (const [name, { key, value }] of entries) {
      const shape = section.keys.get(name);
      if (shape) {
        const read = this.readAt(key, value, shape, [...path, name]);
        if (read !== undefined) values[name] = read;
      } else if (!(section === this.shape && this.onlyHoldsAnchors(name, value))) {
        const place = [...path, name];
        this.nodes.set(formatPath(place), key);
        this.report(
          place,
          () => removal(place) ?? `is not a known key. ${adviseOnKey(name, section, path, this.shape)}`,
        );
      }
    }
    for (const name of section.required) {
      const missing = isEmpty(entries.get(name)?.value) && closest(name, unknown) === undefined;
      if (missing) this.report([...path, name], () => "is missing. Add it.");
    }
    return values;
  }

  private readAt(place: Node, value: Node | null, shape: Shape, path: Path): unknown {
    this.nodes.set(formatPath(path), place);
    return this.read(value, shape, path);
  }

  /** A map's own keys, after those that it takes from others by `<<`. */
  private entries(node: YAMLMap, path: Path, depth = path.length): Entries {
    const own: Entries = new Map();
    const merged: Entries = new Map();
    for (const { key, value } of (node as YAMLMap<Node, Node | null>).items) {
      const scalar = this.expand(key, depth);
      if (!isScalar(scalar)) {
        throw new UnreadableFile(`${this.source.placeOf(key)}: a key must be text. Fill in any {{ template }} first.`);
      }
      const name = scalar.source ?? "";
      const earlier = own.get(name)?.key;
      if (earlier) {
        const both = `${this.source.placeOf(key)}: ${formatPath([...path, name])} is also set at`;
        throw new UnreadableFile(`${both} ${this.source.placeOf(earlier)}. Merge the two.`);
      }
      if (name !== "<<" || !value) own.set(name, { key, value });
      else this.mergeInto(merged, value, path, depth + 1);
    }
    return new Map([...merged, ...own]);
  }

  private mergeInto(merged: Entries, written: Node, path: Path, depth: number): void {
    const node = this.expand(written, depth);
    if (isSeq<Node>(node)) return node.items.forEach((item) => this.mergeInto(merged, item, path, depth + 1));
    if (!isMap(node)) throw new UnreadableFile(`${this.source.placeOf(written)}: << takes a map, or a list of maps.`);
    for (const [name, entry] of this.entries(node, path, depth)) if (!merged.has(name)) merged.set(name, entry);
  }

  /** Follows an alias, and counts what it leads to. */
  private expand(written: Node, depth: number): Node {
    const node = this.source.resolve(written);
    const { used } = this;
    used.values += 1;
    used.characters += isScalar(node) ? (node.source?.length ?? 0) : 0;
    if (used.values > LIMITS.values || used.characters > LIMITS.characters || depth > LIMITS.depth) {
      throw new UnreadableFile(
        `${this.source.placeOf(written)}: with its aliases expanded, the file is too large or too deep. ` +
          "Look for aliases that refer to each other.",
      );
    }
    return node;
  }

  /** Such as `x-defaults: &defaults`, whose content is read where it is used. */
  private onlyHoldsAnchors(name: string, value: Node | null): boolean {
    const { aliased } = this.source;
    const parts = isMap(value) ? value.items.map((pair) => pair.value) : isSeq(value) ? value.items : [];
    const used = aliased.has(value) || (parts.length > 0 && parts.every((part) => aliased.has(part)));
    return used && closest(name, this.shape.keys.keys()) === undefined;
  }

  /** Advice takes a search, and nobody reads a thousand problems. */
  private report(path: Path, message: () => string): void {
    if (this.problems.length < 50) this.problems.push({ path, message: message() });
  }
}

/** Text is taken as written, so that `1.10` and `007` lose nothing to being read as numbers. */
function readScalar({ source = "", value }: Scalar, shape: Shape): unknown {
  switch (shape.type) {
    case "text":
      return source;
    case "integer":
      if (/^[-+]?\d{1,15}(\.0+)?$/.test(source) && (typeof value === "string" || value === Number(source))) {
        return Number(source);
      }
      return Number.isSafeInteger(value) && !source.includes(":") ? value : undefined;
    case "switch":
    case "switchOrAuto":
      if (typeof value === "boolean") return value;
      if (/^(true|false)$/i.test(source)) return source.toLowerCase() === "true";
      return shape.type === "switchOrAuto" && source === "auto" ? source : undefined;
    case "any":
      // Helm knows no dates and no base 60, and JSON no infinity.
      return typeof value === "boolean" || (Number.isFinite(value) && !source.includes(":")) ? value : source;
    default:
      return undefined;
  }
}

function describe(node: Node): string {
  if (isScalar(node)) return quote(node.source ?? "");
  return isSeq(node) ? "a list" : "a map";
}
