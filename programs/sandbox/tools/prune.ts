import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasEnded } from "../processes";
import { cacheFolder, withLock } from "./cache";

/**
 * Notes that this process uses the cache, and gives what ends that. If no other process does, it first drops every
 * entry but the pinned ones. Another could be a sandbox of another release, which runs what its own pins name.
 */
export function useCache(pinned: readonly string[], signal?: AbortSignal): Promise<() => void> {
  const users = join(cacheFolder(), "users");
  const note = join(users, String(process.pid));
  return withLock(`${users}.lock`, signal, async () => {
    mkdirSync(users, { recursive: true });
    for (const pid of readdirSync(users)) if (hasEnded(Number(pid))) rmSync(join(users, pid), { force: true });
    if (readdirSync(users).length === 0) prune(pinned);
    writeFileSync(note, "");
    return () => rmSync(note, { force: true });
  });
}

function prune(pinned: readonly string[]): void {
  const remove = (entry: string): void => rmSync(join(cacheFolder(), entry), { recursive: true, force: true });
  const folders = [...new Set(pinned.map(dirname))].filter((folder) => existsSync(join(cacheFolder(), folder)));
  const present = folders.flatMap((folder) => readdirSync(join(cacheFolder(), folder)).map((it) => join(folder, it)));
  const stale = present.filter((entry) => !pinned.includes(entry.replace(/\.(complete|lock).*$/, "")));
  // Backwards, so that an entry loses its mark of completion before its files.
  for (const entry of stale.toSorted().toReversed()) remove(entry);
  // The installed tools have their own links to the files of these packages.
  if (stale.some((entry) => dirname(entry) === "tools")) remove("micromamba");
}
