import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../processes";
import { cached, fingerprint } from "../../tools/cache";
import { type InstallOptions, silently } from "../../tools/install";
import { asset } from "../assets";

const SUITE = "bookworm";

/** What Ubuntu's cloud image offers a node, then containerd, and busybox for the stand-in images. */
const PACKAGES = [
  ["systemd", "systemd-sysv", "systemd-resolved", "dbus", "udev", "cloud-init", "netplan.io", "procps", "kmod"],
  ["iptables", "iproute2", "curl", "ca-certificates", "jq", "libcap2-bin"],
  ["containerd", "busybox-static"],
].flat();

const FINISH = asset("scripts/finish-root.sh");

export function systemEntry(): string {
  return `boot/system-${fingerprint(SUITE, PACKAGES, readFileSync(FINISH, "utf8"))}`;
}

/** A folder with the bare machine image in `root`, and containerd's programs in `containerd`. */
export function debianSystem({ progress = silently, signal }: InstallOptions): Promise<string> {
  const build = async (folder: string): Promise<void> => {
    mkdirSync(folder, { recursive: true });
    // In a mount namespace, an interrupted build leaves none of its mounts behind.
    const bootstrap = ["unshare", "--mount", "mmdebstrap", "--variant=minbase", `--include=${PACKAGES.join(",")}`];
    await run([...bootstrap, SUITE, join(folder, "root")], { signal });
    await run(["sh", FINISH, folder], { signal });
  };
  const title = "Building the machines' Debian system (first use only)";
  return cached(systemEntry(), (folder) => progress(title, () => build(folder)), signal);
}
