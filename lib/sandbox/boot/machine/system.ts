import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { KubernetesMinor } from "../../../core/versions";
import { run } from "../../processes";
import { cached } from "../../tools/cache";
import { type InstallOptions, installTool, silently } from "../../tools/install";
import { asset, fingerprint } from "../assets";
import { type FileTree, writeTree } from "../file-tree";

const SUITE = "bookworm";

/** What Ubuntu's cloud image offers a node, then containerd, and busybox for the stand-in images. */
const PACKAGES = [
  ["systemd", "systemd-sysv", "systemd-resolved", "dbus", "udev", "cloud-init", "netplan.io", "procps", "kmod"],
  ["iptables", "iproute2", "curl", "ca-certificates", "jq", "libcap2-bin"],
  ["containerd", "busybox-static"],
].flat();

/** A folder with the bare machine image in `root`, and containerd's programs in `containerd`. */
export function debianSystem({ progress = silently, signal }: InstallOptions): Promise<string> {
  const finish = asset("scripts/finish-root.sh");
  const build = async (folder: string): Promise<void> => {
    mkdirSync(folder, { recursive: true });
    // In a mount namespace, an interrupted build leaves none of its mounts behind.
    const bootstrap = ["unshare", "--mount", "mmdebstrap", "--variant=minbase", `--include=${PACKAGES.join(",")}`];
    await run([...bootstrap, SUITE, join(folder, "root")], { signal });
    await run(["sh", finish, folder], { signal });
  };
  const name = `boot/system-${fingerprint(SUITE, PACKAGES, readFileSync(finish, "utf8"))}`;
  const title = "Building the machines' Debian system (first use only)";
  return cached(name, (folder) => progress(title, () => build(folder)), signal);
}

/** The `bin` folders that hold one Kubernetes version's programs. */
export async function kubernetesPrograms(
  version: KubernetesMinor,
  options: InstallOptions,
): Promise<{ server: string; node: string }> {
  const [server, node] = version === "1.33" ? (["kubernetes-1.33", "kubernetes-1.33"] as const) : TOOLS_OF_1_34;
  return {
    server: join(await installTool(server, options), "bin"),
    node: join(await installTool(node, options), "bin"),
  };
}

const TOOLS_OF_1_34 = ["kubernetes", "kubernetes-node"] as const;

/** The node software, as a layer to put over the bare image. */
export async function nodeSoftware(version: KubernetesMinor, options: InstallOptions): Promise<string> {
  const containerd = join(await debianSystem(options), "containerd");
  const plugins = join(await installTool("cni-plugins", options), "lib/cni");
  const { node } = await kubernetesPrograms(version, options);
  const copies = (from: string, to: string, names = readdirSync(from)): FileTree =>
    Object.fromEntries(names.map((name) => [`${to}/${name}`, { copy: join(from, name) }]));
  const files = {
    ...copies(containerd, "/usr/local/bin"),
    ...copies(node, "/usr/local/bin", ["kubelet", "kubeadm"]),
    ...copies(plugins, "/opt/cni/bin", ["bridge", "host-local", "loopback", "portmap", "ptp"]),
  };
  return cached(`boot/software-${fingerprint(files)}`, async (folder) => writeTree(folder, files));
}
