import { join } from "node:path";
import { run } from "../processes";
import { cached, cacheFolder, fingerprint, withLock } from "./cache";
import { type ToolName, TOOLS } from "./catalog";
import { micromamba } from "./micromamba";

/** Runs a step that takes a while, and shows the user that it does. `state` says how far it has come. */
export type Progress = <T>(title: string, step: () => Promise<T>, state?: () => string) => Promise<T>;

export const silently: Progress = (_title, step) => step();

export interface InstallOptions {
  readonly progress?: Progress;
  readonly signal?: AbortSignal;
}

export function toolEntry(name: ToolName): string {
  return `tools/${name}-${fingerprint(TOOLS[name])}`;
}

/** The folder of a tool, with its programs in `bin`. It is installed on first use. */
export function installTool(name: ToolName, { progress = silently, signal }: InstallOptions = {}): Promise<string> {
  const packages = TOOLS[name];
  const install = async (folder: string): Promise<void> => {
    const root = join(cacheFolder(), "micromamba");
    const create = [await micromamba(signal), "create", "--yes", "--quiet", "--prefix", folder, "--root-prefix", root];
    const command = [...create, "--override-channels", "--channel", "conda-forge", ...packages];
    // All tools share one package cache, in which two installs could unpack the same package at once.
    await withLock(`${root}.lock`, signal, () => run(command, { signal }));
  };
  const title = `Installing ${packages.join(", ")} from conda-forge (first use only)`;
  return cached(toolEntry(name), (folder) => progress(title, () => install(folder)), signal);
}

/** The path of one program of a tool, such as `toolPath("kubernetes", "kubectl")`. */
export async function toolPath(name: ToolName, program: string = name, options?: InstallOptions): Promise<string> {
  return join(await installTool(name, options), "bin", program);
}
