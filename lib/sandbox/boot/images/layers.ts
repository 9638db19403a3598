import { mkdirSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { KubernetesMinor } from "../../../core/versions";
import { run } from "../../processes";
import { type InstallOptions, installTool } from "../../tools/install";
import { type FileTree, writeTree } from "../file-tree";
import { debianSystem, kubernetesPrograms } from "../machine/system";

type KubernetesProgram = "kube-apiserver" | "kube-controller-manager" | "kube-scheduler" | "kube-proxy" | "kubeadm";

/**
 * The large parts of stand-in images, which hold real programs.
 * - `busybox`: one, out of sight, for scripts that play a program
 * - `shell`: that, with its commands on the PATH, and curl
 * - `network`: iptables, ip and bridge
 * - `node`: Node.js, out of sight
 */
export type LayerName =
  "busybox" | "shell" | "network" | "node" | "etcd" | "coredns" | `${KubernetesProgram}:${KubernetesMinor}`;

/** What a layer is made of. Every path in it names a cache entry, so equal recipes give equal layers. */
export interface Recipe {
  readonly system: string;
  readonly files: FileTree;
  /** Files of the Debian system, which come with the libraries that they load. */
  readonly fromSystem?: readonly string[];
  /** A file that may bind low ports, and so cannot start in a container that may not. */
  readonly privileged?: string;
}

const LIBRARIES = "/usr/lib/*-linux-gnu";
const C_LIBRARY = ["c.so.6", "m.so.6", "dl.so.2", "rt.so.1", "pthread.so.0"].map((name) => `${LIBRARIES}/lib${name}`);

export async function recipe(name: LayerName, options: InstallOptions): Promise<Recipe> {
  const system = await debianSystem(options);
  return { system, ...(await contents(name, join(system, "root"), options)) };
}

async function contents(name: LayerName, root: string, options: InstallOptions): Promise<Omit<Recipe, "system">> {
  const busybox = { "/.stand-in/busybox": { copy: join(root, "usr/bin/busybox") } };
  const links = (folder: string, names: readonly string[], link: string): FileTree =>
    Object.fromEntries(names.map((command) => [`${folder}/${command}`, { link }]));
  switch (name) {
    case "busybox":
      return { files: busybox };
    case "shell": {
      const commands = (await run([join(root, "usr/bin/busybox"), "--list"])).trim().split("\n");
      return { files: { ...busybox, ...links("/bin", commands, "/.stand-in/busybox") }, fromSystem: ["/usr/bin/curl"] };
    }
    case "network": {
      const commands = ["iptables", "ip6tables"].flatMap((tool) => [tool, `${tool}-save`, `${tool}-restore`]);
      return {
        files: links("/usr/sbin", commands, "xtables-nft-multi"),
        fromSystem: ["/usr/sbin/xtables-nft-multi", `${LIBRARIES}/xtables/*`, "/usr/sbin/ip", "/usr/sbin/bridge"],
      };
    }
    case "node":
      return { files: await nodeWithLibraries(await installTool("node", options)), fromSystem: C_LIBRARY };
    case "etcd": {
      const bin = join(await installTool("kubernetes", options), "bin");
      const files = ["etcd", "etcdctl"].map((program) => [`/usr/local/bin/${program}`, { copy: join(bin, program) }]);
      return { files: Object.fromEntries(files) };
    }
    case "coredns": {
      const copy = join(await installTool("coredns", options), "bin/coredns");
      return { files: { "/coredns": { copy } }, privileged: "/coredns" };
    }
    default: {
      const [program, version] = name.split(":") as [KubernetesProgram, KubernetesMinor];
      const { server, node } = await kubernetesPrograms(version, options);
      if (program === "kube-proxy") return { files: { "/.stand-in/kube-proxy": { copy: join(node, program) } } };
      const path = `/usr/local/bin/${program}`;
      const files = { [path]: { copy: join(program === "kubeadm" ? node : server, program) } };
      // conda-forge's builds load no library, but do need the dynamic loader.
      return { files, fromSystem: C_LIBRARY, privileged: program === "kube-apiserver" ? path : undefined };
    }
  }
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
export async function fillLayer(folder: string, { system, files, fromSystem, privileged }: Recipe): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeTree(folder, files);
  const root = join(system, "root");
  if (fromSystem) {
    const patterns = fromSystem.join(" ");
    const pack = `{ ls ${patterns}; ldd ${patterns} | grep -o '/[^ ]* (' | tr -d ' ('; } | sort -u | tar -ch -T -`;
    await run(["sh", "-c", 'chroot "$0" sh -c "$1" | tar -x -C "$2"', root, pack, folder]);
  }
  if (privileged) await run(["setcap", "cap_net_bind_service=+ep", join(folder, privileged)]);
}
