import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  DEFAULT_KUBERNETES_VERSION,
  type Images,
  type KubernetesVersion,
  pinnedImages,
} from "../../../../lib/contracts/versions";
import { run, until } from "../../processes";
import type { Workspace } from "../../runtime";
import { fingerprint } from "../../tools/cache";
import { type InstallOptions, toolPath } from "../../tools/install";
import type { Enclosure } from "../enclosure";
import { writeArchive } from "../images/archive";
import { clusterImages, sandboxImages } from "../images/catalog";
import type { ImageSpec } from "../images/image";
import { baseLayers } from "../images/layers";
import { ImageStore } from "../images/store";
import type { ProgramSource } from "../programs";
import { BootedMachine, type MachineSpec } from "./machine";
import { nodeSoftware, standingFor } from "./software";
import { debianSystem } from "./system";

/** A machine image: one with the node software of a Kubernetes version, or one with none. */
export type MachineImage = KubernetesVersion | "bare";

/** The container images that machines start with, as they were added, and the store that has them unpacked. */
interface Stock {
  readonly sets: readonly (readonly ImageSpec[])[];
  readonly store: ImageStore;
}

/** Every machine of a sandbox, and the container images that all of them have. */
export class Fleet {
  private readonly machines = new Map<string, BootedMachine>();
  private readonly added = new Map([[fingerprint(pinnedImages(DEFAULT_KUBERNETES_VERSION)), Promise.resolve()]]);
  private readonly consoleFolder: string;

  private constructor(
    private readonly enclosure: Enclosure,
    private readonly workspace: Workspace,
    private readonly source: ProgramSource,
    private readonly options: InstallOptions,
    private stock: Promise<Stock>,
    private readonly report: (error: unknown) => void,
  ) {
    this.consoleFolder = join(workspace.folder, "consoles");
    mkdirSync(this.consoleFolder);
  }

  public static async prepare(
    enclosure: Enclosure,
    workspace: Workspace,
    source: ProgramSource,
    report: Fleet["report"],
  ): Promise<Fleet> {
    const options = { progress: workspace.progress, signal: workspace.processes.signal };
    await toolPath("runc", "runc", options);
    const [programs, base] = [await source(DEFAULT_KUBERNETES_VERSION, options), await baseLayers(options)];
    const names = pinnedImages(DEFAULT_KUBERNETES_VERSION);
    const sets = [[...clusterImages(names, programs, base), ...sandboxImages(programs, base)]];
    const stock = Promise.resolve({ sets, store: await ImageStore.of(sets, options) });
    return new Fleet(enclosure, workspace, source, options, stock, report);
  }

  public get all(): readonly BootedMachine[] {
    return [...this.machines.values()];
  }

  public get(name: string): BootedMachine {
    const machine = this.machines.get(name);
    if (!machine) throw new Error(`There is no machine "${name}". There are: ${[...this.machines.keys()].join(", ")}.`);
    return machine;
  }

  /** The folder with the node software of a machine image. */
  public async software(version: KubernetesVersion): Promise<string> {
    return nodeSoftware(await this.source(version, this.options));
  }

  public async start(spec: MachineSpec, image: MachineImage = DEFAULT_KUBERNETES_VERSION): Promise<BootedMachine> {
    const { enclosure, consoleFolder, options } = this;
    const software = image === "bare" ? [] : [await this.software(image)];
    const layers = [...software, join(await debianSystem(options), "root")];
    const files = { ...spec.files, ...(image !== "bare" && standingFor(image)) };
    const runc = await toolPath("runc", "runc", options);
    const imageStore = (await this.stock).store.folder;
    if (!/^[a-z0-9][a-z0-9.-]*$/.test(spec.name) || this.machines.has(spec.name))
      throw new Error(`A machine needs a host name that no other has, not "${spec.name}".`);
    const machine = new BootedMachine({ ...spec, files }, { enclosure, runc, consoleFolder, layers, imageStore });
    this.machines.set(spec.name, machine);
    machine.halted.catch(this.report);
    return machine;
  }

  /** Adds the container images of a Kubernetes version, unless they are there. */
  public addKubernetes(version: KubernetesVersion, otherNames?: Partial<Images>): Promise<void> {
    const names = { ...pinnedImages(version), ...otherNames };
    const adding = this.added.get(fingerprint(names)) ?? this.addImages(version, names);
    this.added.set(fingerprint(names), adding);
    return adding;
  }

  /** Gives images to the machines that run, and to those that start later. */
  private async addImages(version: KubernetesVersion, names: Images): Promise<void> {
    const { options } = this;
    const all = clusterImages(names, await this.source(version, options), await baseLayers(options));
    const before = this.stock;
    const after = before.then(async (stock): Promise<Stock> => {
      const present = stock.sets.flat().map(({ name }) => name);
      const missing = all.filter(({ name }) => !present.includes(name));
      if (missing.length === 0) return stock;
      const sets = [...stock.sets, missing];
      return { sets, store: await ImageStore.of(sets, options) };
    });
    this.stock = after.catch(() => before);
    const running = this.all;
    const archive = join(this.workspace.folder, `images-${fingerprint(names)}.tar`);
    const { sets, store } = await after;
    const earlier = await before;
    if (store === earlier.store) return;
    await writeArchive(archive, store.resolve(sets.at(-1) ?? []), store.layersSince(earlier.store));
    await Promise.all(running.map((machine) => importArchive(machine, archive)));
    rmSync(archive);
  }
}

/** A machine that is still booting has no containerd yet. */
async function importArchive(machine: BootedMachine, archive: string): Promise<void> {
  const command = machine.command(["ctr", "--namespace=k8s.io", "images", "import", "-"]);
  const imported = (): Promise<boolean> =>
    run(["sh", "-c", 'exec "$@" <"$0"', archive, ...command]).then(
      () => true,
      () => machine.state === "off",
    );
  await until(`${machine.name} to import images`, imported);
}
