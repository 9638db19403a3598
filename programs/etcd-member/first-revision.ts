/**
 * Makes a new etcd count its revisions from a high number.
 *
 * A client that watches from revision 900 of the old etcd gets no error from a new one at revision 50: it just hears
 * nothing. etcd's API cannot raise the revision. `etcdutl snapshot restore --bump-revision` needs a snapshot that an
 * etcd wrote, and fails on a folder that has data, so it would stop each later start of a pod that has no shell to skip
 * it. But etcd starts at the last compaction that its database records, so we give it a database with only that.
 */
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Several times what etcd can write, so the clock is always ahead of any cluster. */
const REVISIONS_PER_SECOND = 100_000;

/** Above all that any etcd reached before that time. */
export function firstRevision(time: Date): number {
  return Math.floor(time.getTime() / 1000) * REVISIONS_PER_SECOND;
}

/**
 * Where a member that joins must start. It replays the leader's log from the beginning while the leader has all of it,
 * and would then count otherwise. So few revisions fit such a log that the first is the round number below. From a
 * longer one, it is sent the leader's database in place of its own.
 */
export function firstRevisionBelow(revision: number): number {
  return revision - (revision % REVISIONS_PER_SECOND);
}

/** Prepares the data folder of a member that has not run yet. */
export function startAtRevision(dataFolder: string, revision: number): void {
  const folder = join(dataFolder, "member", "snap");
  const database = join(folder, "db");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A main revision, a separator and a sub-revision.
  const compaction = Buffer.concat([uint(8, revision).reverse(), Buffer.from("_"), uint(8, 0)]);
  writeFileSync(`${database}.new`, boltFile("meta", "finishedCompactRev", compaction), { mode: 0o600, flush: true });
  renameSync(`${database}.new`, database);
}

const PAGE_BYTES = 4096;
const PAGE = { leaf: 0x02, meta: 0x04, freeList: 0x10 };

/** A bbolt file (format 2) with one key in one bucket: two meta pages, an empty free list and the root's page. */
function boltFile(bucket: string, key: string, value: Buffer): Buffer {
  const [magic, format, freeListId, rootId, pageCount] = [0xed0cdaed, 2, 2, 3, 4];
  const meta = (id: number): Buffer => {
    const head = [magic, format, PAGE_BYTES, 0].map((field) => uint(4, field));
    const fields = Buffer.concat([...head, ...[rootId, 0, freeListId, pageCount, id].map((field) => uint(8, field))]);
    return page(id, PAGE.meta, 0, fields, uint(8, fnv1a(fields)));
  };
  // A small bucket lies inside its parent: a header of zeros, then a page.
  const inlineBucket = Buffer.concat([Buffer.alloc(16), leaf(0, "value", key, value)]);
  const pages = [meta(0), meta(1), page(freeListId, PAGE.freeList, 0), leaf(rootId, "bucket", bucket, inlineBucket)];
  return Buffer.concat(pages.map((content) => Buffer.concat([content], PAGE_BYTES)));
}

function leaf(id: number, kind: "value" | "bucket", key: string, value: Buffer): Buffer {
  const keyOffset = 16;
  const element = [kind === "bucket" ? 1 : 0, keyOffset, key.length, value.length].map((field) => uint(4, field));
  return page(id, PAGE.leaf, 1, ...element, Buffer.from(key), value);
}

function page(id: number, kind: number, elements: number, ...content: Buffer[]): Buffer {
  return Buffer.concat([uint(8, id), uint(2, kind), uint(2, elements), uint(4, 0), ...content]);
}

/** Little-endian, as bbolt is on both amd64 and arm64. */
function uint(bytes: 2 | 4 | 8, value: number | bigint): Buffer {
  const buffer = Buffer.alloc(8);
  buffer.writeBigUInt64LE(BigInt(value));
  return buffer.subarray(0, bytes);
}

function fnv1a(bytes: Buffer): bigint {
  return bytes.reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n);
}
