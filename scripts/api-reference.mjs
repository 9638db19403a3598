// Writes docs/api.md from the package's declarations, and fails on a name or member that is not described.
// With --check it fails if the page is out of date, so no change to the API goes unseen.
import { readFileSync, writeFileSync } from "node:fs";
import { Node, Project, Scope, SyntaxKind } from "ts-morph";

const PAGE = "docs/api.md";
/** What the library gives, and does not take. An optional member of these has no default. */
const RESULTS = ["Addons", "Handoff"];

const project = new Project({ compilerOptions: { types: [], noLib: true }, skipFileDependencyResolution: true });
const exported = project.addSourceFileAtPath("dist/library/index.d.ts").getExportedDeclarations();
const gaps = [];

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const code = (text) => `\`${oneLine(text.replace(/\/\*\*[^]*?\*\//g, "")).replace(/;$/, "")}\``;
const link = (name) => (exported.has(name) ? `[${name}](#${name.toLowerCase()})` : `\`${name}\``);

function describe(node, path, needsDefault = false) {
  const [summary, fallback] = (node.getJsDocs().at(-1)?.getInnerText() ?? "").split("@default").map(oneLine);
  if (!summary) gaps.push(`${path} has no description`);
  if (needsDefault && !fallback) gaps.push(`${path} has no @default`);
  const byDefault = fallback && (fallback.startsWith("- ") ? fallback.slice(2) : `\`${fallback}\``);
  return [summary, byDefault && `Default: ${byDefault}.`].filter(Boolean).join(" ");
}

/** The object types that are written out in a member's own signature. */
function inlineTypes(node) {
  const literals = node.getDescendantsOfKind(SyntaxKind.TypeLiteral);
  return literals.filter(
    (it) => it.getFirstAncestor((parent) => parent === node || Node.isTypeLiteral(parent)) === node,
  );
}

function member(node, owner, isInput, indent = "") {
  const path = `${owner}.${node.getName?.() ?? "constructor"}`;
  const inline = inlineTypes(node);
  const signature = inline.reduce((text, it) => text.replace(it.getText(), "{ … }"), node.getText());
  const named = [...new Set(signature.match(/\b[A-Z]\w+/g))].filter((it) => exported.has(it));
  const speaksForItself = Node.isConstructorDeclaration(node) || Node.isIndexSignatureDeclaration(node);
  const needsDefault = isInput && Node.isPropertySignature(node) && node.hasQuestionToken();
  const words = [
    code(signature.replace(/^readonly /, "")),
    !speaksForItself && describe(node, path, needsDefault),
    named.length > 0 && `See ${named.map(link).join(", ")}.`,
  ];
  const takes = isInput && !Node.isPropertyDeclaration(node);
  const inner = inline.flatMap((it) => it.getMembers()).map((it) => member(it, path, takes, `${indent}  `));
  return [`${indent}- ${words.filter(Boolean).join(" ")}`, ...inner].join("\n");
}

function entry(name) {
  const [node] = exported.get(name);
  const head = [`### ${name}`, describe(node, name)];
  if (Node.isTypeAliasDeclaration(node)) return [...head, code(node.getTypeNode().getText())];
  const bases = node.getHeritageClauses().flatMap((clause) => clause.getTypeNodes());
  const members = node.getMembers().filter((it) => !Node.isScoped(it) || it.getScope() === Scope.Public);
  return [
    ...head,
    bases.length > 0 && `Builds on ${bases.map((base) => link(oneLine(base.getText()))).join(", ")}.`,
    members.map((it) => member(it, name, !RESULTS.includes(name))).join("\n"),
  ];
}

/** The exported names by the folder of lib/ that they come from. */
const folders = new Map();
for (const declaration of project.addSourceFileAtPath("lib/index.ts").getExportDeclarations()) {
  const [, folder] = declaration.getModuleSpecifierValue().split("/");
  const names = declaration.getNamedExports().map((it) => it.getName());
  folders.set(folder, [...(folders.get(folder) ?? []), ...names].sort());
}

const page = `${[
  "# API reference",
  `The package exports these ${exported.size} names. \`npm run docs\` generates this page from the source.`,
  ...[...folders].flatMap(([folder, names]) => [
    `## lib/${folder}`,
    names.map(link).join(" · "),
    ...names.flatMap(entry),
  ]),
]
  .filter(Boolean)
  .join("\n\n")}\n`;

if (gaps.length > 0) throw new Error(`The public API lacks these comments:\n${gaps.join("\n")}`);
if (!process.argv.includes("--check")) writeFileSync(PAGE, page);
else if (readFileSync(PAGE, "utf8") !== page) throw new Error(`${PAGE} is out of date. Run npm run docs.`);
