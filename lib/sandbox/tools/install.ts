import { createHash } from "node:crypto";
import { join } from "node:path";
import { run } from "../processes";
import { cached, cacheFolder, withLock } from "./cache";
import { type ToolName, TOOLS } from "./catalog";
import { micromamba } from "./micromamba";

/** Runs a step that takes a while, and shows the user that it does. */
export type Progress = <T>(title: string, step: () => Promise<T>) => Promise<T>;

export const silently: Progress = (_title, step) => step();

export interface InstallOptions {
  readonly progress?: Progress;
  readonly signal?: AbortSignal;
}

/** The folder of a tool, with its programs in `bin`. It is installed on first use. */
export function installTool(name: ToolName, { progress = silently, signal }: InstallOptions = {}): Promise<string> {
  const packages = TOOLS[name];
  const pins = createHash("sha256").update(packages.join(" ")).digest("hex").slice(0, 8);
  return cached(`tools/${name}-${pins}`, (folder) =>
    progress(`Installing ${packages.join(", ")} from conda-forge (first use only)`, async () => {
      const create = [await micromamba(signal), "create", "--yes", "--quiet", "--prefix", folder];
      const root = join(cacheFolder(), "micromamba");
      // All tools share one package cache, in which two installs could unpack the same package at once.
      await withLock(`${root}.lock`, () =>
        run([...create, "--root-prefix", root, "--override-channels", "--channel", "conda-forge", ...packages], {
          signal,
        }),
      );
    }),
  );
}

/** The path of one program of a tool, such as `toolPath("kubernetes", "kubectl")`. */
export async function toolPath(name: ToolName, program: string = name, options?: InstallOptions): Promise<string> {
  return join(await installTool(name, options), "bin", program);
}
