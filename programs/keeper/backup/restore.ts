import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import {
  ALL_KEYS,
  type KeyValue,
  type EtcdClient,
  type Operation,
  exactly,
  withPrefix,
} from "../../shared/etcd/client";
import { listMembers, runningMembers } from "../../shared/etcd/members";
import { alarmsOf, defragment, disarm, isFull } from "../etcd/space";
import { forCopy } from "./copy";
import { type Backup, type Header, readBackup } from "./format";
import { NEVER_RESTORED, NODES, OF_NODES, UNFINISHED, allBut, restored } from "./keys";
import type { ClusterFacts } from "./save";
import { decrypt, encrypt, isEncrypted, withoutToken } from "./secrets";

/** etcd takes 128 operations and 1.5 MiB in one transaction. */
const BATCH = { keys: 128, bytes: 2 ** 20 };
/** How long the API server keeps events. */
const LEASE_SECONDS = 3600;

export interface RestoreOptions {
  /** The backup's name. */
  readonly name: string;
  /** Opens the backup. It is read twice: to check all of it, then to load it. */
  readonly open: () => Promise<Readable>;
  /** Whether data that etcd holds may go. No API server may be running. */
  readonly overwrite: boolean;
}

/** Loads a backup into etcd, and says what it did. After an interruption, running it again finishes the job. */
export async function restore(etcd: EtcdClient, cluster: ClusterFacts, options: RestoreOptions): Promise<string> {
  const { name, open, overwrite } = options;
  const [unfinished, earlier] = await Promise.all([etcd.get(UNFINISHED), etcd.get(restored(name))]);
  if (earlier && !overwrite) return `${name} was restored at ${earlier.value}. Nothing was changed.`;
  const checkedAt = await etcd.revision();
  const mustBeEmpty = !overwrite && !unfinished;
  if (mustBeEmpty && (await etcd.hasAny(ALL_KEYS))) {
    throw new Error(
      `restoreFrom is "${name}", but the cluster has data, which a deploy never overwrites. ` +
        "Remove restoreFrom, and use `virtual-clusters restore` to replace the data.",
    );
  }

  await check(etcd, cluster, await open());

  // Nodes that an interrupted restore left came from a backup, so the first attempt decides for all.
  const kept = unfinished
    ? (JSON.parse(String(unfinished.value)) as string[])
    : [...NEVER_RESTORED, ...((await etcd.hasAny(withPrefix(NODES))) ? OF_NODES : [])];
  if (mustBeEmpty && (await etcd.revision()) !== checkedAt) throw new Error("Something else is writing to etcd.");
  const unchanged = { [UNFINISHED]: unfinished?.revision ?? 0, [restored(name)]: earlier?.revision ?? 0 };
  const deletions = allBut(kept).map((range) => ({ delete: range }));
  const alarms = (await alarmsOf(etcd)).filter(isFull);
  if (alarms.length > 0) {
    // A full etcd still takes deletions.
    await etcd.compact(await commit(etcd, deletions, unchanged));
    await defragment(await runningMembers(etcd, await listMembers(etcd)));
    await disarm(etcd, alarms);
  }
  const mark = { put: UNFINISHED, value: Buffer.from(JSON.stringify(kept)) };
  const claim = await commit(etcd, [mark, ...deletions], unchanged);
  const owned = { [UNFINISHED]: claim };
  // Until then the deleted keys still count against etcd's quota.
  await etcd.compact(claim);

  const lease = await etcd.grantLease(LEASE_SECONDS);
  let count = 0;
  for await (const batch of batches(adapt(await readBackup(await open()), cluster), kept)) {
    const puts = batch.map(({ key, value, expires }) => ({ put: key, value, lease: expires ? lease : undefined }));
    await commit(etcd, puts, owned);
    count += batch.length;
  }
  const done = { put: restored(name), value: Buffer.from(new Date().toISOString()) };
  await commit(etcd, [{ delete: exactly(UNFINISHED) }, done], owned);
  return `Restored ${count} keys from ${name}.`;
}

/** Reads all of a backup as a restore would, and throws what would stop that restore. It writes nothing. */
export async function check(etcd: EtcdClient, cluster: ClusterFacts, file: Readable): Promise<void> {
  const backup = await readBackup(file);
  const problems = mismatches(backup.header, cluster, await etcd.revision());
  if (problems.length > 0) throw new Error(problems.join(" "));
  await finished(Readable.from(adapt(backup, cluster)).resume());
}

/** What would keep the cluster from running on the backup's data. */
function mismatches(backup: Header, cluster: ClusterFacts, revision: number): string[] {
  const minor = ({ kubernetesVersion }: ClusterFacts): number => Number(kubernetesVersion.split(".")[1]);
  const skew = minor(cluster) - minor(backup);
  return [
    (skew < 0 || skew > 1) &&
      `The backup is of Kubernetes ${backup.kubernetesVersion}, and the cluster runs ${cluster.kubernetesVersion}. ` +
        "Restore into the backup's version or the next.",
    ...(["podCidr", "serviceCidr"] as const).map(
      (range) =>
        backup[range] !== cluster[range] &&
        `The backup's ${range} is ${backup[range]}, and the cluster's is ${cluster[range]}. Restore into the same range.`,
    ),
    // Nodes that saw the higher revision would wait, with no error, for changes that come after it.
    backup.serviceAccountKey === cluster.serviceAccountKey &&
      revision < backup.revision &&
      `etcd is at revision ${revision}, behind its own backup at ${backup.revision}, so it has lost its volume. ` +
        "Delete its claims and pods on the host, and run this again.",
  ].filter((problem) => problem !== false);
}

/** The backup's entries, with Secrets under the cluster's own key, so that it never needs the old one. */
async function* adapt({ header, entries }: Backup, cluster: ClusterFacts): AsyncGenerator<KeyValue> {
  const tokensHold = header.serviceAccountKey === cluster.serviceAccountKey;
  for await (const entry of entries) {
    if (!isEncrypted(entry.value)) {
      const own = header.cluster === cluster.cluster ? entry : forCopy(entry);
      if (own) yield own;
      continue;
    }
    const plain = decrypt(entry.value, header.encryptionKeys);
    if (!plain) throw new Error(`None of the backup's keys decrypts ${entry.key}.`);
    const dropsToken = !tokensHold && entry.key.startsWith("/registry/secrets/");
    yield { ...entry, value: encrypt(dropsToken ? withoutToken(plain) : plain, cluster.encryptionKeys) };
  }
}

async function* batches(entries: AsyncIterable<KeyValue>, skipped: readonly string[]): AsyncGenerator<KeyValue[]> {
  let batch: KeyValue[] = [];
  let bytes = 0;
  for await (const entry of entries) {
    if (skipped.some((prefix) => entry.key.startsWith(prefix))) continue;
    const size = entry.key.length + entry.value.length;
    if (batch.length === BATCH.keys || (batch.length > 0 && bytes + size > BATCH.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

async function commit(etcd: EtcdClient, operations: Operation[], unchanged: Record<string, number>): Promise<number> {
  const revision = await etcd.transact(operations, unchanged);
  if (revision === undefined) throw new Error("Another restore has taken over.");
  return revision;
}
