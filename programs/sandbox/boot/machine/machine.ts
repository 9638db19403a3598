import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { until } from "../../processes";
import { asset } from "../assets";
import type { Enclosure } from "../enclosure";
import { type FileTree, writeTree } from "../file-tree";
import { cloneStore, STORES_IN_MACHINE, storesFolder } from "../images/store";
import type { Link } from "../network/link";
import { runcConfig } from "./runc-config";

/** How runc reports that the first process asked the kernel to restart: 128 plus SIGHUP. */
const REBOOTED = 129;

/** The signal on which systemd starts reboot.target: SIGRTMIN+5. */
const REBOOT_SIGNAL = "39";

export interface MachineSpec {
  readonly name: string;
  readonly link: Link;
  /** Files to put on its disk before the first boot. */
  readonly files: FileTree;
  /** For every service on it. */
  readonly env?: Readonly<Record<string, string>>;
}

/** What the machines of one sandbox share, and the images from which one starts. */
export interface Hardware {
  readonly enclosure: Enclosure;
  readonly runc: string;
  readonly consoleFolder: string;
  /** The folders of its root file system, the topmost first. */
  readonly layers: readonly string[];
  readonly imageStore: string;
}

/** A computer that boots systemd: a runc container whose disk is in memory, and lasts until it is destroyed. */
export class BootedMachine {
  public readonly name: string;
  public state: "running" | "off" = "running";
  /** Settles when it has powered off, or been destroyed. A reboot is neither. */
  public readonly halted: Promise<void>;
  private readonly folder: string;
  private readonly consoleFile: string;
  private destroyed = false;

  constructor(
    private readonly spec: MachineSpec,
    private readonly hardware: Hardware,
  ) {
    this.name = spec.name;
    this.folder = `/run/machines/${spec.name}`;
    this.consoleFile = join(hardware.consoleFolder, `${spec.name}.log`);
    writeFileSync(this.consoleFile, "");
    this.halted = this.live().finally(() => (this.state = "off"));
  }

  public get console(): string {
    return stripVTControlCharacters(readFileSync(this.consoleFile, "utf8")).replaceAll("\r", "");
  }

  /** The command line that runs a command on it, as root. */
  public command(command: readonly string[]): string[] {
    const env = Object.entries(this.spec.env ?? {}).map(([name, value]) => `--env=${name}=${value}`);
    return this.hardware.enclosure.command(this.runc("exec", ...env, this.name, ...command));
  }

  /** Loads nftables rules into its network. */
  public async filter(ruleset: string): Promise<void> {
    await this.hardware.enclosure.nft(ruleset, this.spec.link.namespace);
  }

  public async reboot(): Promise<void> {
    await this.hardware.enclosure.run(this.runc("kill", this.name, REBOOT_SIGNAL));
  }

  /** Cuts its power. Its console stays readable. */
  public async destroy(): Promise<void> {
    this.destroyed = true;
    await until(`${this.name} to stop`, async () => {
      // This fails while it is between two boots, or not yet up.
      if (this.state === "running")
        await this.hardware.enclosure.run(this.runc("kill", this.name, "KILL")).catch(String);
      return this.state === "off";
    });
  }

  private async live(): Promise<void> {
    const { enclosure } = this.hardware;
    await this.install();
    for (let status = REBOOTED; status === REBOOTED && !this.destroyed;) {
      // A new network namespace for each boot: addresses and firewall rules do not survive a real one either.
      await this.spec.link.connect();
      status = await this.boot();
      await this.spec.link.disconnect();
    }
    await enclosure.run(["umount", "--recursive", "--lazy", this.folder]);
  }

  private async install(): Promise<void> {
    const { enclosure, layers, imageStore } = this.hardware;
    const { folder, spec } = this;
    const disk = enclosure.path(folder);
    for (const part of [folder, `${folder}/containerd`, `${folder}/kubelet`])
      await enclosure.run(["mount", "-t", "tmpfs", "-o", "mode=755,X-mount.mkdir", "tmpfs", part]);
    for (const name of ["root", "work"]) mkdirSync(join(disk, name));
    cpSync(asset("machine/files"), join(disk, "upper"), { recursive: true });
    const env = Object.entries(spec.env ?? {}).map(([name, value]) => `DefaultEnvironment=${name}=${value}\n`);
    const environment = { "/etc/systemd/system.conf.d/environment.conf": `[Manager]\n${env.join("")}` };
    writeTree(join(disk, "upper"), { ...environment, ...spec.files });
    cloneStore(imageStore, join(disk, "containerd"));
    const config = runcConfig({
      cgroup: `${enclosure.cgroup}-${spec.name}`,
      networkNamespace: `/run/netns/${spec.link.namespace}`,
      // An overlay cannot hold the writable layer of another, nor does the kubelet know how full one is.
      writable: { "/var/lib/containerd": `${folder}/containerd`, "/var/lib/kubelet": `${folder}/kubelet` },
      readOnly: { [STORES_IN_MACHINE]: storesFolder() },
    });
    writeFileSync(join(disk, "config.json"), JSON.stringify(config));
    const overlay = `lowerdir=${layers.join(":")},upperdir=${folder}/upper,workdir=${folder}/work`;
    await enclosure.run(["mount", "-t", "overlay", "-o", overlay, "overlay", `${folder}/root`]);
  }

  /** systemd needs a terminal for its console, and runc gives one only if it has one: `script` supplies that. */
  private async boot(): Promise<number> {
    const run = `exec "$RUNC" --root /run/runc run --no-new-keyring --bundle ${this.folder} ${this.name}`;
    const [program = "", ...args] = this.hardware.enclosure.command(["script", "-qefc", run, "/dev/null"]);
    const output = openSync(this.consoleFile, "a");
    const child = spawn(program, args, {
      detached: true,
      env: { PATH: process.env.PATH, RUNC: this.hardware.runc },
      stdio: ["pipe", output, output],
    });
    closeSync(output);
    const [status] = await once(child, "exit");
    return status as number;
  }

  private runc(...args: string[]): string[] {
    return [this.hardware.runc, "--root", "/run/runc", ...args];
  }
}
