import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_KUBERNETES_VERSION, type KubernetesMinor } from "../../../core/versions";
import { run, until } from "../../processes";
import type { Workspace } from "../../runtime";
import { type InstallOptions, toolPath } from "../../tools/install";
import type { Enclosure } from "../enclosure";
import { writeArchive } from "../images/archive";
import { standardImages } from "../images/catalog";
import { ImageStore } from "../images/store";
import { Machine, type MachineSpec } from "./machine";
import { debianSystem, nodeSoftware } from "./system";

/** A machine image: one with the node software of a Kubernetes version, or one with none. */
export type MachineImage = KubernetesMinor | "bare";

/** Every machine of a sandbox, and the container images that all of them have. */
export class Fleet {
  private readonly machines = new Map<string, Machine>();
  private readonly versions = new Map([[DEFAULT_KUBERNETES_VERSION, Promise.resolve()]]);
  private readonly consoleFolder: string;

  private constructor(
    private readonly enclosure: Enclosure,
    private readonly workspace: Workspace,
    private readonly options: InstallOptions,
    private store: Promise<ImageStore>,
    private readonly report: (error: unknown) => void,
  ) {
    this.consoleFolder = join(workspace.folder, "consoles");
    mkdirSync(this.consoleFolder);
  }

  public static async prepare(enclosure: Enclosure, workspace: Workspace, report: Fleet["report"]): Promise<Fleet> {
    const options = { progress: workspace.progress, signal: workspace.processes.signal };
    await toolPath("runc", "runc", options);
    await nodeSoftware(DEFAULT_KUBERNETES_VERSION, options);
    const store = await ImageStore.of([DEFAULT_KUBERNETES_VERSION], options);
    return new Fleet(enclosure, workspace, options, Promise.resolve(store), report);
  }

  public get all(): readonly Machine[] {
    return [...this.machines.values()];
  }

  public get(name: string): Machine {
    const machine = this.machines.get(name);
    if (!machine) throw new Error(`There is no machine "${name}". There are: ${[...this.machines.keys()].join(", ")}.`);
    return machine;
  }

  public async start(spec: MachineSpec, image: MachineImage = DEFAULT_KUBERNETES_VERSION): Promise<Machine> {
    const { enclosure, consoleFolder, options } = this;
    const software = image === "bare" ? [] : [await nodeSoftware(image, options)];
    const layers = [...software, join(await debianSystem(options), "root")];
    const runc = await toolPath("runc", "runc", options);
    const { folder: imageStore } = await this.store;
    if (!/^[a-z0-9][a-z0-9.-]*$/.test(spec.name) || this.machines.has(spec.name))
      throw new Error(`A machine needs a host name that no other has, not "${spec.name}".`);
    const machine = new Machine(spec, { enclosure, runc, consoleFolder, layers, imageStore });
    this.machines.set(spec.name, machine);
    machine.halted.catch(this.report);
    return machine;
  }

  /** Adds the container images of a Kubernetes version, unless they are there. */
  public addKubernetes(version: KubernetesMinor): Promise<void> {
    const adding = this.versions.get(version) ?? this.addImages(version);
    this.versions.set(version, adding);
    return adding;
  }

  /** Gives images to the machines that run, and to those that start later. */
  private async addImages(version: KubernetesMinor): Promise<void> {
    const versions = [...this.versions.keys(), version];
    const before = this.store;
    const after = before.then(() => ImageStore.of(versions, this.options));
    this.store = after.catch(() => before);
    const running = this.all;
    const archive = join(this.workspace.folder, `images-${version}.tar`);
    const store = await after;
    await writeArchive(archive, store.resolve(standardImages(version)), store.layersSince(await before));
    await Promise.all(running.map((machine) => importArchive(machine, archive)));
    rmSync(archive);
  }
}

/** A machine that is still booting has no containerd yet. */
async function importArchive(machine: Machine, archive: string): Promise<void> {
  const command = machine.command(["ctr", "--namespace=k8s.io", "images", "import", "-"]);
  const imported = (): Promise<boolean> =>
    run(["sh", "-c", 'exec "$@" <"$0"', archive, ...command]).then(
      () => true,
      () => machine.state === "off",
    );
  await until(`${machine.name} to import images`, imported);
}
