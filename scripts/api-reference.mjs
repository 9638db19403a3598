// Writes docs/api.md from the declarations that lib/index.ts exports. With --check, fails if the page is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { Node, Project, Scope } from "ts-morph";

const PAGE = "docs/api.md";
const project = new Project({ compilerOptions: { types: [], noLib: true }, skipFileDependencyResolution: true });
project.addSourceFilesAtPaths("dist/library/**/*.d.ts");
const exported = new Map(
  [...project.getSourceFileOrThrow("dist/library/index.d.ts").getExportedDeclarations()]
    .map(([name, [declaration]]) => [name, declaration])
    .sort(([a], [b]) => a.localeCompare(b, "en")),
);

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const code = (text) => `\`${oneLine(text.replace(/\/\*\*[^]*?\*\//g, "")).replace(/;$/, "")}\``;
const link = (name) => (exported.has(name) ? `[${name}](#${name.toLowerCase()})` : `\`${name}\``);

function describe(node) {
  const comment = (Node.isJSDocable(node) && node.getJsDocs().at(-1)?.getInnerText()) || "";
  const [summary, fallback] = comment.split("@default").map(oneLine);
  const byDefault = fallback && (fallback.startsWith("- ") ? fallback.slice(2) : `\`${fallback}\``);
  return [summary, byDefault && `Default: ${byDefault}.`].filter(Boolean).join(" ");
}

function member(node) {
  const signature = node.getText().replace(/^readonly /, "");
  const named = [...new Set(signature.replace(/\/\*\*[^]*?\*\//g, "").match(/\b[A-Z]\w+/g))].filter((it) =>
    exported.has(it),
  );
  const see = named.length > 0 && `See ${named.map(link).join(", ")}.`;
  return `- ${[code(signature), describe(node), see].filter(Boolean).join(" ")}`;
}

function entry(name, node) {
  if (Node.isTypeAliasDeclaration(node)) {
    return [`### ${name}`, describe(node), code(node.getTypeNode().getText())];
  }
  const bases = node.getHeritageClauses().flatMap((clause) => clause.getTypeNodes());
  const members = node.getMembers().filter((it) => !Node.isScoped(it) || it.getScope() === Scope.Public);
  const inherits = bases.length > 0 && `Builds on ${bases.map((base) => link(oneLine(base.getText()))).join(", ")}.`;
  return [`### ${name}`, describe(node), inherits, members.map(member).join("\n")];
}

/** The exported names by the folder of lib/ that they come from. */
const layers = new Map();
for (const [name, node] of exported) {
  const [, layer] = /dist\/library\/([^/]+)/.exec(node.getSourceFile().getFilePath());
  layers.set(layer, [...(layers.get(layer) ?? []), name]);
}

const page = `${[
  "# API reference",
  "Every name that the package exports. `npm run docs` generates this page from the source.",
  ...[...layers]
    .sort(([a], [b]) => a.localeCompare(b, "en"))
    .flatMap(([layer, names]) => [
      `## lib/${layer}`,
      names.map(link).join(" · "),
      ...names.flatMap((name) => entry(name, exported.get(name))),
    ]),
]
  .filter(Boolean)
  .join("\n\n")}\n`;

if (!process.argv.includes("--check")) writeFileSync(PAGE, page);
else if (readFileSync(PAGE, "utf8") !== page) throw new Error(`${PAGE} is out of date. Run npm run docs.`);
