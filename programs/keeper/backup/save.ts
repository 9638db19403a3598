import type { Readable } from "node:stream";
import { NOTHING_TO_SAVE } from "../../../lib/contracts/backups";
import { type KeyValue, type EtcdClient, isCompacted } from "../../shared/etcd/client";
import { type Header, writeBackup } from "./format";
import { MARKS, NEVER_RESTORED, OF_NODES, UNFINISHED, allBut } from "./keys";

const TRIES = 5;

/** What a backup records about the cluster that it is taken from, and a restore checks against the one it goes to. */
export type ClusterFacts = Omit<Header, "revision">;

/** A backup of everything in etcd at one revision. It is read from etcd as fast as the stream is read. */
export async function save(etcd: EtcdClient, cluster: ClusterFacts): Promise<Readable> {
  const revision = await etcd.revision();
  // Before a restore has written anything, this would become the newest backup.
  const found = await Promise.all(allBut([...NEVER_RESTORED, ...OF_NODES]).map((range) => etcd.hasAny(range)));
  if (!found.includes(true)) throw new Error(`${NOTHING_TO_SAVE}: etcd is empty.`);
  async function* entries(): AsyncGenerator<KeyValue> {
    for await (const entry of etcd.entries(revision)) {
      if (entry.key === UNFINISHED) throw new Error(`${NOTHING_TO_SAVE}: a restore is unfinished.`);
      if (!entry.key.startsWith(MARKS)) yield entry;
    }
  }
  return writeBackup({ header: { ...cluster, revision }, entries: entries() });
}

/** Hands a backup to `store`. If etcd is compacted past its revision meanwhile, it begins again at a later one. */
export async function saveTo(
  etcd: EtcdClient,
  cluster: ClusterFacts,
  store: (backup: Readable) => Promise<unknown>,
): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return void (await store(await save(etcd, cluster)));
    } catch (error) {
      if (tries === TRIES || !isCompacted(error)) throw error;
    }
  }
}
