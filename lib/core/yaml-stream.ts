import { closeSync, openSync, readSync } from "node:fs";
import { type Alias, type Document, LineCounter, type Node, isAlias, isScalar, parseAllDocuments, visit } from "yaml";

/** Something that stops a file from being read any further. The message starts with the place. */
export class UnreadableFile extends Error {}

/** The syntax trees of some YAML, and the line of each node. */
export class YamlStream {
  /** Those that are not empty. */
  public readonly documents: readonly Document.Parsed[];
  private readonly lines = new LineCounter();
  private readonly targets = new Map<Alias, Node | undefined>();

  constructor(
    public readonly name: string,
    written: string,
  ) {
    // A lone carriage return ends a line in YAML, but not for this parser.
    const text = written.replace(/\r\n?/g, "\n");
    const documents = parseAllDocuments(text, {
      // Helm and kubectl read YAML 1.1, where `yes` is true and `0644` is octal.
      version: "1.1",
      lineCounter: this.lines,
      prettyErrors: false,
      // The parser's own check takes quadratic time.
      uniqueKeys: false,
    });
    const [fault] = documents.flatMap(({ errors, warnings }) => [
      ...errors,
      ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
    ]);
    if (fault) {
      const [start] = fault.pos;
      const line = text.split("\n")[this.lines.linePos(start).line - 1] ?? "";
      throw new UnreadableFile(`${this.place(start)}: ${quote(line)} is not valid YAML. ${fault.message}.`);
    }
    this.documents = documents.filter(({ contents }) => !isEmpty(contents));
    for (const document of this.documents) this.findTargets(document);
  }

  /** `file:line`. */
  public place(offset: number): string {
    return `${this.name}:${this.lines.linePos(offset).line}`;
  }

  public placeOf(node: Node): string {
    return this.place(node.range?.[0] ?? 0);
  }

  /** What a node stands for. */
  public resolve(node: Node): Node {
    if (!isAlias(node)) return node;
    const target = this.targets.get(node);
    if (target) return target;
    throw new UnreadableFile(
      `${this.placeOf(node)}: *${node.source} refers to no anchor above it. If it is meant as text, put it in quotes.`,
    );
  }

  /** The nodes that aliases refer to. */
  public get aliased(): ReadonlySet<unknown> {
    return new Set(this.targets.values());
  }

  /** In one pass, where `Alias.resolve` would search the document for each. */
  private findTargets(document: Document): void {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_, node) => {
        if (isAlias(node)) this.targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }
}

/** The start of a file's text, with the spaces that look like any other spelled out. */
export function quote(text: string): string {
  return JSON.stringify(text.slice(0, 60)).replaceAll("\u00a0", "<no-break space>");
}

export function isEmpty(node: unknown): boolean {
  return node === null || node === undefined || (isScalar(node) && node.value === null);
}

/** A file's text. `tooLarge` follows the file's name in the refusal of one with more than `maxBytes`. */
export function readText(name: string, maxBytes: number, tooLarge: string): string {
  const buffer = Buffer.allocUnsafe(maxBytes + 1);
  let size = 0;
  try {
    // Not by its stated size, which a pipe or a device does not have.
    const file = openSync(name, "r");
    try {
      for (let read = 1; read > 0; size += read) read = readSync(file, buffer, size, buffer.length - size, null);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UnreadableFile(
      `${name}: cannot be read (${code}). Give a file's path, absolute or from ${process.cwd()}.`,
    );
  }
  if (size > maxBytes) throw new UnreadableFile(`${name}: ${tooLarge}`);
  const bytes = buffer.subarray(0, size);
  // YAML names these encodings by their byte order mark, and Windows PowerShell writes the first.
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UnreadableFile(`${name}: is not UTF-8 text. Save it as UTF-8.`);
  }
}
