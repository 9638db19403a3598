import type { Readable } from "node:stream";
import { NOTHING_TO_SAVE } from "../../../lib/contracts/backups";
import { ALL_KEYS, type KeyValue, type EtcdClient } from "./etcd-client";
import { type Header, writeBackup } from "./format";
import { MARKS, UNFINISHED } from "./marks";

/** What a backup records about the cluster that it is taken from, and a restore checks against the one it goes to. */
export type ClusterFacts = Omit<Header, "revision">;

/** A backup of everything in etcd at one revision. It is read from etcd as fast as the stream is read. */
export async function save(etcd: EtcdClient, cluster: ClusterFacts): Promise<Readable> {
  const revision = await etcd.revision();
  // Between new volumes and their restore, this would become the newest backup.
  if (!(await etcd.hasAny(ALL_KEYS))) throw new Error(`${NOTHING_TO_SAVE}: etcd is empty.`);
  async function* entries(): AsyncGenerator<KeyValue> {
    for await (const entry of etcd.entries(revision)) {
      if (entry.key === UNFINISHED) throw new Error(`${NOTHING_TO_SAVE}: a restore is unfinished.`);
      if (!entry.key.startsWith(MARKS)) yield entry;
    }
  }
  return writeBackup({ header: { ...cluster, revision }, entries: entries() });
}
