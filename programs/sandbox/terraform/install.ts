import { copyFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../../lib/contracts/package-path";
import { writeLauncher } from "../shell";
import { PROVIDERS } from "../tools/catalog";

/** What the `terraform` of a sandbox is told. */
export interface ShimSettings {
  /** The real Terraform or OpenTofu. */
  readonly program: string;
  /** Holds working folders, state and the record of saved plans. */
  readonly folder: string;
  readonly kubeconfig: string;
  readonly awsConfig: string;
  readonly awsEndpoint: string;
  /** Set for each run, whatever the caller's environment says. */
  readonly env: NodeJS.ProcessEnv;
}

/** Puts `terraform` in `bin`, and `tofu` too if that is the program behind it. */
export function installShim(bin: string, providers: string, settings: ShimSettings): void {
  const { folder, program } = settings;
  mkdirSync(folder, { recursive: true });
  const cliConfig = join(folder, "cli.tfrc");
  const mirror = writeMirror(join(folder, "providers"), providers);
  // With no `direct` block, a provider that the sandbox cannot contain is not installed at all.
  writeFileSync(
    cliConfig,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );

  const file = join(folder, "settings.json");
  writeFileSync(file, JSON.stringify({ ...settings, env: { ...settings.env, TF_CLI_CONFIG_FILE: cliConfig } }));
  // A copy, so that rebuilding or upgrading the package does not break a sandbox that is up.
  const shim = join(folder, "shim.cjs");
  copyFileSync(packagePath("dist/cli/terraform-shim.js"), shim);
  cpSync(packagePath("programs/sandbox/vcluster/chart"), join(folder, "vcluster"), { recursive: true });
  for (const name of ["terraform", "tofu"]) {
    if (name === "terraform" || program.endsWith(name)) writeLauncher(join(bin, name), [process.execPath, shim, file]);
  }
}

/** Terraform hashes each provider on every run. A launcher in its place saves reading more than a gigabyte. */
function writeMirror(mirror: string, providers: string): string {
  const platform = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
  for (const [name, version] of Object.entries(PROVIDERS)) {
    const file = join("hashicorp", name, version, platform, `terraform-provider-${name}_v${version}`);
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      writeLauncher(join(mirror, registry, file), [join(providers, "plugins", "registry.terraform.io", file)]);
    }
  }
  return mirror;
}
