/** The entries of the cache that this release's pins name. */
import { systemEntry } from "./boot/machine/system";
import { buildEntry, moduleNames } from "./source/build";
import { fingerprint } from "./tools/cache";
import { type ToolName, TOOLS } from "./tools/catalog";
import { toolEntry } from "./tools/install";
import { MICROMAMBA_ENTRY } from "./tools/micromamba";

export function pinnedEntries(): string[] {
  return [...programEntries(), MICROMAMBA_ENTRY, assembledEntry()];
}

/** The folder of the machine images and container images, which are put together from the programs. */
export function assembledEntry(): string {
  return `boot/images-${fingerprint(programEntries())}`;
}

function programEntries(): string[] {
  return [...(Object.keys(TOOLS) as ToolName[]).map(toolEntry), ...moduleNames().map(buildEntry), systemEntry()];
}
