import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DEFAULT_KUBERNETES_VERSION, type KubernetesMinor } from "../../lib/contracts/versions";
import { softwareFiles } from "../../lib/nodes/software";
import { MIRROR_NAME } from "../../programs/sandbox/boot/addresses";
import { run } from "../../programs/sandbox/processes";
import type { BootedSandbox } from "./boot";

/**
 * Fills the sandbox's mirror with the programs of the full machine image, under the paths and in the archives of their
 * projects' releases. Gives the `software` of a pool that is to install them.
 */
export async function stockMirror(
  { record, boot }: BootedSandbox,
  kubernetes: KubernetesMinor = DEFAULT_KUBERNETES_VERSION,
) {
  const mirror = `http://${MIRROR_NAME}`;
  const root = await boot.nodeSoftware(kubernetes);
  const archives = {
    containerd: ["-C", join(root, "usr/local"), "bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr"],
    cniPlugins: ["-C", join(root, "opt/cni/bin"), "."],
  };
  const files = Object.entries(softwareFiles(kubernetes, "amd64", { mirror }));
  const checksums = files.map(async ([program, { url, version }]) => {
    const file = join(record.folder, "mirror", new URL(url).pathname);
    mkdirSync(dirname(file), { recursive: true });
    if (program in archives) await run(["tar", "-I", "gzip -1", "-cf", file, ...archives[program]]);
    else await run(["ln", "-sf", join(root, "usr/local/bin", program), file]);
    return [program, { [version]: (await run(["sha256sum", file])).slice(0, 64) }];
  });
  return { mirror, checksums: { amd64: Object.fromEntries(await Promise.all(checksums)) } };
}
