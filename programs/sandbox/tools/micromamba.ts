import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cached } from "./cache";

const RELEASE = "2.9.0-0";
export const MICROMAMBA_ENTRY = `tools/micromamba-${RELEASE}`;
const RELEASES = "https://github.com/mamba-org/micromamba-releases/releases/download";

const PLATFORMS: Readonly<Record<string, string>> = {
  "linux-x64": "linux-64",
  "linux-arm64": "linux-aarch64",
  "darwin-x64": "osx-64",
  "darwin-arm64": "osx-arm64",
};

/** The micromamba on the PATH, or else one from its makers' releases. */
export async function micromamba(signal?: AbortSignal): Promise<string> {
  const installed = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "micromamba"))
    .find(existsSync);
  if (installed) return installed;
  return join(await cached(MICROMAMBA_ENTRY, (to) => download(to, signal), signal), "micromamba");
}

async function download(folder: string, signal?: AbortSignal): Promise<void> {
  const platform = PLATFORMS[`${process.platform}-${process.arch}`];
  if (!platform) throw new Error(`The sandbox runs on Linux and macOS, not on ${process.platform} ${process.arch}.`);
  const url = `${process.env.VIRTUAL_CLUSTERS_MICROMAMBA_MIRROR || RELEASES}/${RELEASE}/micromamba-${platform}`;
  const [program, checksum] = await Promise.all([get(url, signal), get(`${url}.sha256`, signal)]);
  const expected = checksum.toString().trim().split(/\s/)[0];
  const actual = createHash("sha256").update(program).digest("hex");
  if (actual !== expected) throw new Error(`${url} has the SHA-256 ${actual}, but its release says ${expected}.`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "micromamba"), program, { mode: 0o755 });
}

async function get(url: string, signal?: AbortSignal): Promise<Buffer> {
  const response = await fetch(url, { signal }).catch((error: Error) => error);
  if (response instanceof Response && response.ok) return Buffer.from(await response.arrayBuffer());
  const cause = response instanceof Response ? `status ${response.status}` : String(response.cause ?? response);
  throw new Error(`Could not download ${url} (${cause}). Install micromamba yourself, and put it on the PATH.`);
}
