import { createCipheriv } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TerraformVariable } from "cdktf";
import { ConfigError, Manifests, VirtualCluster } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { writeFiles } from "../support/folders";
import { resource, synth, testStack } from "../support/synth";

const root = mkdtempSync(join(tmpdir(), "virtual-clusters-manifests-"));
afterAll(() => rmSync(root, { recursive: true }));

const CHART = readFileSync(join(__dirname, "../support/manifests/chart.yaml"), "utf8");
const note = (name = "note", data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
/** What follows it is on line 4. */
const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: note }\n";
const names = (objects) => objects.map(({ metadata }) => metadata.name);
const folder = (files = {}) => writeFiles(mkdtempSync(join(root, "k8s-")), files);

function file(content: string | Buffer) {
  const path = join(folder(), "a.yaml");
  writeFileSync(path, content);
  return path;
}

function cluster(manifests: any[] = []) {
  const { stack, host } = testStack();
  return { stack, made: new VirtualCluster(stack, "payments", { host, manifests }) };
}

const packed = (stack) => resource(synth(stack), "kubernetes_secret_v1", "keeper/keeper-secret").data.manifests;

describe("YAML", () => {
  const objects = [
    note("shop", { "start.sh": 'echo "${HOME}"\n' }),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "shop" } },
  ];

  test.each([
    ["as helm template prints it", CHART],
    ["with a BOM", `\ufeff${CHART}`],
    ["with CRLF", CHART.replaceAll("\n", "\r\n")],
    ["with a trailing ---", `${CHART}---`],
    ["with a last document of comments", `${CHART}---\n# Nothing.\n`],
    ["with no last line break", CHART.trimEnd()],
    ["as a List in JSON, with tabs", JSON.stringify({ kind: "List", items: objects }, null, "\t")],
    ["as files with a BOM, joined", objects.map((it) => `\ufeff${stringify(it)}`).join("---\n")],
  ])("gives the same objects %s", (_, content) => {
    expect(Manifests.fromFile(file(content))).toEqual(objects);
    expect(Manifests.fromYaml(content)).toEqual(objects);
  });

  test("gives the same objects in UTF-16, as PowerShell saves it", () => {
    expect(Manifests.fromFile(file(Buffer.from(`\ufeff${CHART}`, "utf16le")))).toEqual(objects);
  });

  test.each(["", "\ufeff", "# Nothing.", "---\n---\n", "kind: List\nitems: []", "kind: List\nitems:"])(
    "%j holds no object",
    (text) => expect([Manifests.fromYaml(text), Manifests.fromFile(file(text))]).toEqual([[], []]),
  );

  test("gives back any data that was written to it", async () => {
    const text = fc.string({ unit: "grapheme" });
    const value = fc.oneof(text, fc.integer(), fc.boolean(), fc.constantFrom(null, "yes", "0644", "1e3", "a\nb\n"));
    const property = fc.property(fc.dictionary(text, fc.array(value)), (data) => {
      const written = stringify(note("note", data), { defaultStringType: "QUOTE_DOUBLE" });
      expect(Manifests.fromYaml(written)).toEqual([note("note", data)]);
    });
    await fc.assert(property, { seed: 14, numRuns: 100 });
  });

  test.each([
    [`${HEAD}data:\n\ta: b`, 5, "is not valid YAML."],
    [`${HEAD}---\n\nkind: Pod`, 6, "the document lacks apiVersion and metadata.name."],
    ["kind: List\nitems:\n  - kind: Pod", 3, "items[0] lacks apiVersion"],
    ["Pulled a chart", 1, "the document is not an object."],
    ["- kind: Pod", 1, "the document is a list."],
    ["apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels: { v: 1.10 }", 5, "metadata.labels.v is not text."],
    [`${HEAD}data: {{ .Values.data }}`, 4, "fill in any {{ template }} first."],
    [`${HEAD}data: { a: .nan }`, 4, 'data.a is ".nan", a number that would not arrive as written.'],
    [`${HEAD}data: { a: 9007199254740993 }`, 4, "a number that would not arrive as written."],
    [`${HEAD}data: { a: !!binary /w== }`, 4, "data.a is !!binary that is not text."],
    [`${HEAD}data: *absent`, 4, "*absent refers to no anchor"],
    [`${HEAD}data: &a [*a]`, 4, "Look for an alias inside its own anchor."],
    ["apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", 1, "is for Kustomize"],
  ])("%j is refused with its file and line", (text, line, problem) => {
    const path = file(text);
    expect(() => Manifests.fromFile(path)).toThrow(`Manifests.fromFile: ${path}:${line}: `);
    expect(() => Manifests.fromFile(path)).toThrow(problem);
  });

  test("is refused when its aliases explode, or it is nested without end", () => {
    const levels = Array.from({ length: 30 }, (_, i) => `l${i + 1}: &l${i + 1} [${`*l${i},`.repeat(9)}]`);
    expect(() => Manifests.fromYaml(`${HEAD}l0: &l0 a\n${levels.join("\n")}`)).toThrow("Look for aliases of aliases.");
    for (const depth of [300, 1500, 20_000]) {
      expect(() => Manifests.fromYaml(`${HEAD}a: ${"[".repeat(depth)}${"]".repeat(depth)}`)).toThrow(ConfigError);
    }
  });

  test("past 8 MiB is refused unparsed: in text, in a file, and in a folder's files together", () => {
    const half = "[".repeat(4 * 1024 * 1024 + 1);
    const huge = file("");
    truncateSync(huge, 2 ** 33);
    expect(() => Manifests.fromYaml(half + half)).toThrow("past 8 MiB");
    expect(() => Manifests.fromFile(huge)).toThrow("a.yaml: takes the YAML past 8 MiB");
    expect(() => Manifests.fromFolder(folder({ "a.yaml": half, "b.yaml": half }))).toThrow("b.yaml: takes the YAML");
  });

  test("keeps the app's tokens in text, and has none in a file", () => {
    const { stack, made } = cluster();
    const { stringValue, numberValue } = new TerraformVariable(stack, "value", {});
    const yaml = (name) => `${HEAD.replace("note", name)}${name}: ${stringValue}\n${name}s: ${numberValue}`;
    made.addManifests(...Manifests.fromYaml(yaml("text")));
    made.addManifests(...Manifests.fromFile(file(yaml("file").replace(String(numberValue), '"$&"'))));
    expect(packed(stack)).toContain('"text":var.value,"texts":var.value');
    expect(packed(stack).split("var.value")).toHaveLength(3);
  });
});

describe("a folder", () => {
  test("gives its manifests and its subfolders', by name, once each", () => {
    const path = folder({
      "b.yml": stringify(note("b")),
      "a/deep.YAML": stringify(note("a")),
      "c.json": note("c"),
      "README.md": "# Ours",
      ".hidden/d.yaml": stringify(note("d")),
    });
    symlinkSync(path, join(path, "loop"));
    expect(names(Manifests.fromFolder(path))).toEqual(["a", "b", "c"]);
  });

  test("that is missing or has no manifest is refused, as is a file that is missing or not text", () => {
    expect(() => Manifests.fromFolder(join(root, "absent"))).toThrow("absent: cannot be read (ENOENT).");
    expect(() => Manifests.fromFolder(folder())).toThrow("has no .yaml, .yml or .json file.");
    expect(() => Manifests.fromFile(root)).toThrow("cannot be read (EISDIR).");
    expect(() => Manifests.fromFile(file(Buffer.from("é", "latin1")))).toThrow("is not UTF-8 text.");
  });

  test("that has an object twice names both files", () => {
    const path = folder({ "a.yaml": stringify(note()), "b.yaml": `\n${stringify(note("note", { a: "b" }))}` });
    expect(() => cluster(Manifests.fromFolder(path))).toThrow(`given twice (${path}/a.yaml:1 and ${path}/b.yaml:2)`);
  });
});

describe("a List among objects", () => {
  const items = [note("a"), note("b")];

  test.each([
    { apiVersion: "v1", kind: "List", items },
    { apiVersion: "v1", kind: "List", metadata: { name: "named" }, items },
    { kind: "List", items: [items[0], { kind: "List", items: [items[1]] }] },
    { apiVersion: "v1", kind: "ConfigMapList", items: items.map(({ metadata, data }) => ({ metadata, data })) },
  ])("stands for its items: %j", (list) => {
    const later = cluster();
    later.made.addManifests(list as any);
    const expected = packed(cluster(items).stack);
    expect([packed(cluster([list]).stack), packed(later.stack)]).toEqual([expected, expected]);
  });

  test("is told from a custom kind that ends in List", () => {
    const allowList = { apiVersion: "a.org/v1", kind: "AllowList", metadata: { name: "a" }, items: ["10.0.0.1"] };
    expect(packed(cluster([allowList]).stack)).toContain('"kind":"AllowList"');
  });
});

test.each<[string, unknown]>([
  [" is of type Date", new Date(0)],
  [" is NaN", Number.NaN],
  [" is Infinity", Infinity],
  [" is of type Buffer", Buffer.from("a")],
  [" is of type Map", new Map()],
  [" is of type Set", new Set()],
  [" is of type URL", new URL("https://example.org")],
  [" is of type RegExp", /a/],
  [" is of type bigint", 1n],
  [" is of type function", () => {}],
  [" is of type Promise", Promise.resolve()],
  [" has half of a surrogate pair", "\ud83d"],
  ["[0] is undefined", [undefined]],
])("a value that JSON cannot hold is refused with its path: a%s", (problem, a) => {
  expect(() => cluster([note("first"), note("second", { a })])).toThrow(`manifests[1].data.a${problem}`);
});

test("manifests past 750 kB are refused at synth, with the largest named", () => {
  const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16));
  const incompressible = (name, bytes) => note(name, { a: noise.update(Buffer.alloc(bytes)).toString("base64") });
  const { stack, made } = cluster([incompressible("large", 600_000), note("plain", { a: "a".repeat(900_000) })]);
  expect(packed(stack)).toContain('"large"');
  made.addManifests(incompressible("last", 160_000));
  expect(() => synth(stack)).toThrow(/750 kB fit\. .* They are ConfigMap large \(60\d kB\), ConfigMap last/);
});
