import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { hasEnded, until } from "../processes";

export function cacheFolder(): string {
  const { VIRTUAL_CLUSTERS_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(VIRTUAL_CLUSTERS_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "virtual-clusters"));
}

/** A short name for a cache entry, which changes when anything that went into the entry does. */
export function fingerprint(...inputs: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 12);
}

/**
 * A folder of the cache, which `fill` makes once however many processes ask at a time. It is filled in place,
 * because conda packages record where they were installed; what an interrupted run left is thrown away.
 */
export async function cached(
  name: string,
  fill: (folder: string) => Promise<void>,
  signal?: AbortSignal,
): Promise<string> {
  const folder = join(cacheFolder(), name);
  const complete = `${folder}.complete`;
  const isComplete = (): boolean => existsSync(complete) && existsSync(folder);
  if (isComplete()) return folder;
  await withLock(`${folder}.lock`, signal, async () => {
    if (isComplete()) return;
    rmSync(complete, { force: true });
    rmSync(folder, { recursive: true, force: true });
    await fill(folder);
    writeFileSync(complete, "");
  });
  return folder;
}

/** The lock is a link whose target is its holder's process id: one atomic call both takes and signs it. */
export async function withLock<T>(lock: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  mkdirSync(dirname(lock), { recursive: true });
  const attempt = (): boolean => {
    signal?.throwIfAborted();
    return take(lock);
  };
  await until(`another process to release ${lock}`, attempt, 3600);
  try {
    return await work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function take(lock: string): boolean {
  try {
    symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  // Breaking a lock is itself locked, or a second waiter could remove the lock that the first has just taken.
  if (isAbandoned(lock) && take(`${lock}.break`)) {
    if (isAbandoned(lock)) rmSync(lock);
    rmSync(`${lock}.break`);
  }
  return false;
}

function isAbandoned(lock: string): boolean {
  try {
    return hasEnded(Number(readlinkSync(lock)));
  } catch {
    // Its holder has just released it.
    return false;
  }
}
