import {
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { assembledEntry } from "../../pins";
import { run } from "../../processes";
import { cached, cacheFolder, fingerprint } from "../../tools/cache";
import { type InstallOptions, silently } from "../../tools/install";
import { asset } from "../assets";
import { debianSystem } from "../machine/system";
import { type Blob, packLayer, type ImageLayout, writeArchive } from "./archive";
import type { ImageSpec } from "./image";
import { fillLayer } from "./layers";

/** Where a machine finds the stores that its own links into. */
export const STORES_IN_MACHINE = "/var/lib/image-stores";

const BLOBS = "io.containerd.content.v1.content/blobs/sha256";
/** The entries of these folders never change once written, so a clone links to them. */
const IMMUTABLE = [BLOBS, "io.containerd.snapshotter.v1.overlayfs/snapshots"];
const DATABASES = ["io.containerd.metadata.v1.bolt/meta.db", "io.containerd.snapshotter.v1.overlayfs/metadata.db"];

export function storesFolder(): string {
  return join(cacheFolder(), assembledEntry(), "image-stores");
}

/** Makes a /var/lib/containerd with all of a store's images, at the cost of two small files and some links. */
export function cloneStore(store: string, target: string): void {
  for (const folder of IMMUTABLE) {
    mkdirSync(join(target, folder), { recursive: true });
    for (const entry of readdirSync(join(store, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const inMachine = join(STORES_IN_MACHINE, basename(store), path);
      symlinkSync(entry.isSymbolicLink() ? readlinkSync(join(store, path)) : inMachine, join(target, path));
    }
  }
  for (const database of DATABASES) {
    mkdirSync(join(target, database, ".."), { recursive: true });
    copyFileSync(join(store, database), join(target, database));
  }
}

/**
 * containerd's state with some images unpacked, in the cache, so that no machine imports any at boot. Each store builds
 * on another. All the large layers lie beneath all the small files, so they are unpacked once however often those change.
 */
export class ImageStore {
  private constructor(
    public readonly folder: string,
    /** The large layers, by their fingerprints. */
    private readonly blobs: Readonly<Record<string, Blob>>,
    private readonly options: InstallOptions,
  ) {}

  /** A store with these sets of images. */
  public static async of(sets: readonly (readonly ImageSpec[])[], options: InstallOptions): Promise<ImageStore> {
    let store = new ImageStore("", {}, options);
    for (const images of sets) store = await store.withLayersOf(images);
    for (const images of sets) store = await store.with(images);
    return store;
  }

  /** The images, with layers that this store holds. */
  public resolve(images: readonly ImageSpec[]): ImageLayout[] {
    return images.map((image) => ({
      ...image,
      layers: (image.layers ?? []).flatMap((layer) => this.blobs[fingerprint(layer)] ?? []),
    }));
  }

  /** The files of the large layers that this store has and an earlier one lacks. */
  public layersSince(earlier: ImageStore): string[] {
    const added = Object.entries(this.blobs).filter(([name]) => !(name in earlier.blobs));
    return added.map(([, { digest }]) => {
      const file = join(this.folder, BLOBS, digest.replace("sha256:", ""));
      return lstatSync(file).isSymbolicLink() ? readlinkSync(file).replace(STORES_IN_MACHINE, storesFolder()) : file;
    });
  }

  private with(images: readonly ImageSpec[]): Promise<ImageStore> {
    const resolved = this.resolve(images);
    return this.extend(resolved, async (archive) => {
      await writeArchive(archive, resolved);
      return {};
    });
  }

  private async withLayersOf(images: readonly ImageSpec[]): Promise<ImageStore> {
    const all = new Map(images.flatMap(({ layers = [] }) => layers.map((layer) => [fingerprint(layer), layer])));
    const missing = [...all].filter(([name]) => !this.blobs[name]);
    if (missing.length === 0) return this;
    // Unpacking these now only saves time later, so they are no part of the store's name.
    const stacks = [...new Set(images.map(({ layers = [] }) => layers.map((it) => fingerprint(it)).join(" ")))].filter(
      Boolean,
    );
    return this.extend(missing, async (archive) => {
      const blobs = { ...this.blobs };
      for (const [name, layer] of missing) {
        await fillLayer(`${archive}.layer`, layer, await debianSystem(this.options));
        blobs[name] = await packLayer(archive, `${archive}.layer`);
      }
      const holders = stacks.map((stack) => ({
        name: `sandbox.test/layers:${fingerprint(stack)}`,
        layers: stack.split(" ").flatMap((name) => blobs[name] ?? []),
      }));
      await writeArchive(archive, holders);
      return blobs;
    });
  }

  /** The store that this one becomes with the archive that `pack` writes. `pack` gives the layers that it added. */
  private async extend(key: unknown, pack: (archive: string) => Promise<ImageStore["blobs"]>): Promise<ImageStore> {
    const { progress = silently, signal } = this.options;
    const system = await debianSystem(this.options);
    const unpack = async (target: string): Promise<void> => {
      mkdirSync(target, { recursive: true });
      if (this.folder) cloneStore(this.folder, target);
      const archive = join(target, "images.tar");
      writeFileSync(join(target, "layers.json"), JSON.stringify({ ...this.blobs, ...(await pack(archive)) }));
      const apart = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child"];
      const script = ["sh", asset("scripts/import-images.sh"), system, storesFolder(), target, archive];
      await run([...apart, ...script], { signal });
      rmSync(archive);
    };
    const name = `${assembledEntry()}/image-stores/${fingerprint(basename(this.folder), key)}`;
    const title = "Unpacking container images (first use only)";
    const folder = await cached(name, (target) => progress(title, () => unpack(target)), signal);
    return new ImageStore(folder, JSON.parse(readFileSync(join(folder, "layers.json"), "utf8")), this.options);
  }
}
