import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../../programs/sandbox/processes";
import { ROOT } from "./sandbox";

/** The files that a clone would hold, with those that are not committed yet. */
export async function checkoutFiles() {
  const listed = await run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  return listed.split("\0").filter((name) => name && existsSync(join(ROOT, name)));
}

export async function copyCheckout(to: string) {
  for (const file of await checkoutFiles()) cpSync(join(ROOT, file), join(to, file));
  return to;
}

/** Gives a project this checkout's build as the package, and its dependencies, without installing anything. */
export function linkPackages(project: string) {
  const modules = join(project, "node_modules");
  mkdirSync(modules);
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
  symlinkSync(ROOT, join(modules, "cdktf-virtual-clusters"));
}

/** Commits all that a folder holds, making it a repository if it is none. */
export async function commitAll(cwd: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const commit = "git -c user.name=test -c user.email=test@example.com commit --quiet --message=test";
  await run(["sh", "-ec", `git init --quiet; git add --all; ${commit}`], { cwd, env });
}

/** The text of each file below a folder, by its path from there. */
export function contents(folder: string) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** Writes files below a folder, as JSON where they are not text, and gives the folder. */
export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}
