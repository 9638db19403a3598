import { mkdirSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "../../processes";
import { type InstallOptions, installTool } from "../../tools/install";
import { type FileTree, writeTree } from "../file-tree";
import { debianSystem } from "../machine/system";

/** A large part of an image. Every path in it names a cache entry, so equal descriptions give equal layers. */
export interface Layer {
  readonly files: FileTree;
  /** Files of the Debian system, which come with the libraries that they load. */
  readonly fromSystem?: readonly string[];
  /** A file that may bind low ports, and so cannot start in a container that may not. */
  readonly privileged?: string;
}

export interface BaseLayers {
  /** One busybox, out of sight, for scripts that play a program. */
  readonly busybox: Layer;
  /** That, with its commands on the PATH, and curl. */
  readonly shell: Layer;
  /** iptables, ip and bridge. */
  readonly network: Layer;
  /** Node.js, out of sight. */
  readonly node: Layer;
}

const LIBRARIES = "/usr/lib/*-linux-gnu";
export const C_LIBRARY = ["c.so.6", "m.so.6", "dl.so.2", "rt.so.1", "pthread.so.0"].map(
  (name) => `${LIBRARIES}/lib${name}`,
);

export async function baseLayers(options: InstallOptions): Promise<BaseLayers> {
  const program = join(await debianSystem(options), "root/usr/bin/busybox");
  const busybox = { "/.stand-in/busybox": { copy: program } };
  const links = (folder: string, names: readonly string[], link: string): FileTree =>
    Object.fromEntries(names.map((command) => [`${folder}/${command}`, { link }]));
  const commands = (await run([program, "--list"])).trim().split("\n");
  const iptables = ["iptables", "ip6tables"].flatMap((tool) => [tool, `${tool}-save`, `${tool}-restore`]);
  return {
    busybox: { files: busybox },
    shell: { files: { ...busybox, ...links("/bin", commands, "/.stand-in/busybox") }, fromSystem: ["/usr/bin/curl"] },
    network: {
      files: links("/usr/sbin", iptables, "xtables-nft-multi"),
      fromSystem: ["/usr/sbin/xtables-nft-multi", `${LIBRARIES}/xtables/*`, "/usr/sbin/ip", "/usr/sbin/bridge"],
    },
    node: { files: await nodeWithLibraries(await installTool("node", options)), fromSystem: C_LIBRARY },
  };
}

/** conda's Node.js loads its libraries from `../lib`. */
async function nodeWithLibraries(prefix: string): Promise<FileTree> {
  const node = join(prefix, "bin/node");
  const own = new Set(readdirSync(join(prefix, "lib")));
  const loaded = ((await run(["ldd", node])).match(/(?<==> )\S+/g) ?? []).map((path) => basename(path));
  const libraries = loaded.filter((name) => own.has(name));
  return {
    "/.stand-in/bin/node": { copy: node },
    ...Object.fromEntries(libraries.map((name) => [`/.stand-in/lib/${name}`, { copy: join(prefix, "lib", name) }])),
  };
}

/** Puts a layer's files into a folder. */
export async function fillLayer(
  folder: string,
  { files, fromSystem, privileged }: Layer,
  system: string,
): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeTree(folder, files);
  if (fromSystem) {
    const patterns = fromSystem.join(" ");
    const pack = `{ ls ${patterns}; ldd ${patterns} | grep -o '/[^ ]* (' | tr -d ' ('; } | sort -u | tar -ch -T -`;
    await run(["sh", "-c", 'chroot "$0" sh -c "$1" | tar -x -C "$2"', join(system, "root"), pack, folder]);
  }
  if (privileged) await run(["setcap", "cap_net_bind_service=+ep", join(folder, privileged)]);
}
