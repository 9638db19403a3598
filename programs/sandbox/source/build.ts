/** Upstream programs, built by the `go` command from the modules that `modules/<name>/go.mod` pins as tools. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { packagePath } from "../../../lib/contracts/package-path";
import { run } from "../processes";
import { cached, fingerprint } from "../tools/cache";
import { type InstallOptions, silently } from "../tools/install";

const MODULES = packagePath("programs/sandbox/source/modules");

/** These have C in them. They are linked statically all the same, to run in any image. */
const WITH_C: Readonly<Record<string, readonly string[]>> = { runc: ["seccomp"], flannel: [] };

export function moduleNames(): string[] {
  return readdirSync(MODULES);
}

/** The text of a module's go.mod. */
export function pinsOf(name: string): string {
  return readFileSync(join(MODULES, name, "go.mod"), "utf8");
}

/** The Kubernetes release that a module builds, if it builds one. */
export function kubernetesIn(name: string): string | undefined {
  return /k8s\.io\/kubernetes v(\S+)/.exec(pinsOf(name))?.[1];
}

export function buildEntry(name: string): string {
  return `builds/${name}-${fingerprint(pinsOf(name), buildFlags(name))}`;
}

/** The folder with a module's programs. They are built on first use. */
export function buildModule(name: string, { progress = silently, signal }: InstallOptions = {}): Promise<string> {
  const options = {
    cwd: join(MODULES, name),
    env: { ...process.env, CGO_ENABLED: name in WITH_C ? "1" : "0" },
    signal,
  };
  let [compiled, packages] = [0, 0];

  async function build(folder: string): Promise<void> {
    packages = (await run(["go", "list", "-deps", "tool"], options)).trim().split("\n").length;
    const args = ["build", "-v", ...buildFlags(name), "-o", `${folder}/`, "tool"];
    const go = spawn("go", args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    const complaints: string[] = [];
    // With -v, go prints the path of each package that it compiles.
    createInterface(go.stderr).on("line", (line) => (line.includes(" ") ? complaints.push(line) : compiled++));
    const [status] = await once(go, "close");
    if (status !== 0) throw new Error(`Could not build ${name} from source:\n${complaints.slice(-30).join("\n")}`);
  }

  const title = `Building ${name} from source (first use only)`;
  const state = (): string => (packages ? `${compiled} of at most ${packages} packages compiled` : "downloading");
  return cached(buildEntry(name), (folder) => progress(title, () => build(folder), state), signal);
}

function buildFlags(name: string): string[] {
  const tags = WITH_C[name];
  const link = ["-s -w", ...(tags ? ["-linkmode external -extldflags -static"] : []), ...versionStamp(name)];
  return [
    "-trimpath",
    "-buildvcs=false",
    // Debugging data would take a tenth of the time.
    "-gcflags=all=-dwarf=false",
    ...(tags ? [`-tags=${[...tags, "netgo", "osusergo"].join()}`] : []),
    `-ldflags=${link.join(" ")}`,
  ];
}

/** Kubernetes' programs learn their version from the linker, and kubeadm refuses one that has none. */
function versionStamp(name: string): string[] {
  const release = kubernetesIn(name);
  if (!release) return [];
  const [gitMajor, gitMinor] = release.split(".");
  return ["k8s.io/component-base/version", "k8s.io/client-go/pkg/version"].flatMap((path) =>
    Object.entries({ gitVersion: `v${release}`, gitMajor, gitMinor }).map(([key, it]) => `-X ${path}.${key}=${it}`),
  );
}
