/** Finds the text that `Manifests` is pointed at, and gives its objects. */
import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { Token } from "cdktf";
import type { KubernetesObject } from "../../contracts/objects";
import { ConfigError } from "../../core/errors";
import { literal, literalButTokens } from "../../core/token-lookalikes";
import { explain } from "../../core/value-path";
import { UnreadableFile, YamlStream, readText } from "../../core/yaml-stream";
import { ORIGINS, flatten } from "./flatten";
import { KubectlYaml } from "./kubectl-yaml";

/** About what compresses to the most that a keeper takes. */
const MAX_BYTES = 8 * 1024 * 1024;
const TOO_LARGE = "takes the YAML past 8 MiB, which is more than a cluster's manifests can hold. Leave some out.";
const MAX_PROBLEMS = 20;
const MANIFEST_FILE = /\.(ya?ml|json)$/i;

export function readYaml(text: string): KubernetesObject[] {
  return refusing("fromYaml", () => {
    if (Buffer.byteLength(text) > MAX_BYTES) throw new UnreadableFile(`text: ${TOO_LARGE}`);
    return objectsIn([["text", text]], literalButTokens);
  });
}

export function readFile(path: string): KubernetesObject[] {
  return refusing("fromFile", () => readFiles([knownPath(path)]));
}

export function readFolder(path: string): KubernetesObject[] {
  return refusing("fromFolder", () => {
    const files = filesIn(knownPath(path), new Set());
    // An empty list would delete all that the folder held.
    if (files.length === 0) throw new UnreadableFile(`${path}: has no .yaml, .yml or .json file. Check the path.`);
    return readFiles(files);
  });
}

function refusing(method: string, read: () => KubernetesObject[]): KubernetesObject[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    throw new ConfigError(`Manifests.${method}`, error.message.split("\n"));
  }
}

function knownPath(path: string): string {
  if (!Token.isUnresolved(path)) return path;
  throw new UnreadableFile("the path is a Terraform value, but files are read at synth. Give a literal path.");
}

/** `seen` has the folders so far, to which a link may lead again. */
function filesIn(folder: string, seen: Set<string>): string[] {
  let names: string[];
  try {
    const real = realpathSync(folder);
    if (seen.has(real)) return [];
    seen.add(real);
    names = readdirSync(folder);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UnreadableFile(
      `${folder}: cannot be read (${code}). Give a folder's path, absolute or from ${process.cwd()}.`,
    );
  }
  return names
    .filter((name) => !name.startsWith("."))
    .toSorted()
    .map((name) => join(folder, name))
    .flatMap((path) => (isFolder(path) ? filesIn(path, seen) : MANIFEST_FILE.test(path) ? [path] : []));
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // A broken link. If it is named like a manifest, reading it says so.
    return false;
  }
}

function readFiles(paths: readonly string[]): KubernetesObject[] {
  let left = MAX_BYTES;
  const texts = paths.map((path): [string, string] => {
    const text = readText(path, Math.max(left, 0), TOO_LARGE);
    left -= Buffer.byteLength(text);
    return [path, text];
  });
  return objectsIn(texts, literal);
}

/** It lets each document start with a byte order mark, and ends the last line, which a block of text there keeps. */
function asKubectlSplits(written: string): string {
  const text = written.replace(/^\ufeff/, "").replace(/^(---.*\r?\n)\ufeff/gm, "$1");
  return /[\r\n]$/.test(text) ? text : `${text}\n`;
}

function objectsIn(texts: readonly [name: string, text: string][], protect: typeof literal): KubernetesObject[] {
  const budget = { values: 200_000, characters: MAX_BYTES };
  const problems: string[] = [];
  const objects = texts.flatMap(([name, text]) => {
    const stream = new YamlStream(name, asKubectlSplits(text));
    const yaml = new KubectlYaml(stream, protect, budget);
    return stream.documents.flatMap(({ contents }) => {
      const found = flatten(yaml.read(contents), []);
      for (const problem of explain(found.problems, (path) => yaml.locate(contents, path))) problems.push(problem);
      for (const { object, path } of found.objects) ORIGINS.set(object, yaml.place(contents, path));
      return found.objects.map(({ object }) => object);
    });
  });
  if (problems.length > 0) throw new UnreadableFile(problems.slice(0, MAX_PROBLEMS).join("\n"));
  return objects;
}
