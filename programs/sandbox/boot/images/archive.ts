import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "../../processes";
import { AWS_URL } from "../addresses";
import { writeTree } from "../file-tree";
import type { ImageSpec } from "./image";

const OCI = "application/vnd.oci.image";

/** An OCI content descriptor. */
export interface Blob {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
}

/** An image whose large layers are packed already. Its archive leaves them out if containerd has them. */
export interface ImageLayout extends Omit<ImageSpec, "layers"> {
  readonly layers: readonly Blob[];
}

/** Packs a folder as a layer of the archive that `writeArchive` is to write at `archive`, and removes the folder. */
export async function packLayer(archive: string, folder: string): Promise<Blob> {
  const file = `${folder}.tar`;
  const repeatable = ["--sort=name", "--mtime=@0", "--numeric-owner", "--pax-option=delete=atime,delete=ctime"];
  await run(["tar", "-cf", file, "--xattrs", "--xattrs-include=security.capability", ...repeatable, "-C", folder, "."]);
  rmSync(folder, { recursive: true });
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  const name = hash.digest("hex");
  const { size } = statSync(file);
  mkdirSync(join(layout(archive), "blobs/sha256"), { recursive: true });
  renameSync(file, join(layout(archive), "blobs/sha256", name));
  return { mediaType: `${OCI}.layer.v1.tar`, digest: `sha256:${name}`, size };
}

/** Writes images as a tar file of an OCI image layout, which `ctr images import` reads. */
export async function writeArchive(
  archive: string,
  images: readonly ImageLayout[],
  layerFiles: readonly string[] = [],
): Promise<void> {
  const folder = layout(archive);
  for (const file of layerFiles) await cp(file, join(folder, "blobs/sha256", basename(file)));
  const document = (kind: string, value: object): Blob => {
    const text = JSON.stringify(value);
    const name = createHash("sha256").update(text).digest("hex");
    writeTree(folder, { [`blobs/sha256/${name}`]: text });
    return { mediaType: `${OCI}.${kind}.v1+json`, digest: `sha256:${name}`, size: Buffer.byteLength(text) };
  };
  const manifests = [];
  for (const image of images) {
    const layers = [...image.layers];
    if (image.files) {
      writeTree(`${archive}.files`, image.files);
      // Every real image has one. GNU tar keeps the mode.
      await run(["install", "-d", "-m", "1777", `${archive}.files/tmp`]);
      layers.push(await packLayer(archive, `${archive}.files`));
    }
    const config = document("config", configuration(image, layers));
    const manifest = document("manifest", { schemaVersion: 2, mediaType: `${OCI}.manifest.v1+json`, config, layers });
    manifests.push({ ...manifest, annotations: { "io.containerd.image.name": image.name } });
  }
  writeTree(folder, {
    "oci-layout": JSON.stringify({ imageLayoutVersion: "1.0.0" }),
    "index.json": JSON.stringify({ schemaVersion: 2, manifests }),
  });
  await run(["tar", "-cf", archive, "-C", folder, "oci-layout", "index.json", "blobs"]);
  rmSync(folder, { recursive: true });
}

function configuration({ entrypoint, args, user = "0" }: ImageLayout, layers: readonly Blob[]): object {
  const path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  const Env = [path, `AWS_ENDPOINT_URL=${AWS_URL}`, "AWS_EC2_METADATA_DISABLED=true"];
  return {
    os: "linux",
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    config: { Entrypoint: entrypoint, Cmd: args, User: user, Env, WorkingDir: "/" },
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  };
}

function layout(archive: string): string {
  return `${archive}.layout`;
}
