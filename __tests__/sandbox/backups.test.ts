/** The backup programs against real etcd and API servers. __tests__/boot/backups.test.ts runs them as pods. */
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { CopyObjectCommand, CreateBucketCommand, GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import * as fc from "fast-check";
import { firstRevision, startAtRevision } from "../../programs/etcd-member/first-revision";
import { readBackup } from "../../programs/keeper/backup/format";
import { restore } from "../../programs/keeper/backup/restore";
import { save, saveTo } from "../../programs/keeper/backup/save";
import { EtcdClient } from "../../programs/shared/etcd/client";
import { TIMEOUT, until, useSandbox } from "../support/sandbox";
import { describeWithApiServer } from "./backups/api-server";
import { backUp, contents, facts, from, put, startEtcd } from "./backups/etcd";

jest.setTimeout(TIMEOUT);

const edit = (file: Buffer, change: (lines: string[]) => string[]) =>
  gzipSync(change(String(gunzipSync(file)).split("\n")).join("\n"));

describe("with etcd", () => {
  const source = facts();
  let origin: Awaited<ReturnType<typeof startEtcd>>;
  let expected: Record<string, string>;
  let file: Buffer;

  beforeAll(async () => {
    origin = await startEtcd();
    await put(origin.etcd, {
      ...Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`/registry/configmaps/a/${i}`, randomBytes(200)])),
      ...Object.fromEntries([1, 2, 3, 4].map((i) => [`/registry/large/${i}`, randomBytes(1_500_000)])),
      '/registry/roles/ü "😀"\n': "odd name",
      "/registry/empty": "",
      "/registry/minions/old": "node",
    });
    const lease = await origin.etcd.grantLease(3600);
    await origin.etcd.transact([{ put: "/registry/events/a/b", value: Buffer.from("event"), lease }]);
    expected = await contents(origin.members[0].plainUrl);

    const stream = await save(origin.etcd, source);
    await put(origin.etcd, { "/registry/too-late": "new", "/registry/minions/old": "changed" });
    file = await buffer(stream);
  });

  /** A new etcd for one test. */
  async function target(values: Record<string, string> = {}) {
    const { etcd, members, stop } = await startEtcd();
    stops.push(stop);
    await put(etcd, values);
    return { etcd, contents: () => contents(members[0].plainUrl) };
  }
  const stops: (() => unknown)[] = [];
  afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

  test("a restore gives every key as it was when the backup began, and runs only once", async () => {
    const { etcd, contents } = await target();
    expect(await restore(etcd, facts(), from(file))).toBe("Restored 308 keys from backup.");
    expect(await contents()).toEqual(expected);

    await put(etcd, { "/registry/later": "kept" });
    const expired = { ...from(file), open: () => Promise.reject(new Error("expired")) };
    expect(await restore(etcd, facts(), expired)).toMatch(/Nothing was changed/);
    expect(await contents()).toEqual({ ...expected, "/registry/later": "kept" });
    expect(String(gunzipSync(await backUp(etcd, facts())))).not.toContain('"/virtual-clusters/');
  });

  describe("a backup that S3 holds in several parts", () => {
    const sandbox = useSandbox();
    const Bucket = "backups";
    beforeAll(async () => {
      const client = sandbox.client(S3Client);
      await client.send(new CreateBucketCommand({ Bucket }));
      await new Upload({ client, params: { Bucket, Key: "backup", Body: Readable.from([file]) } }).done();
      await client.send(new CopyObjectCommand({ Bucket, Key: "staged", CopySource: `${Bucket}/backup` }));
    });

    test.each([
      ["backup", /=-2$/],
      ["staged", /=$/],
    ])("restores from the object %s", async (Key, checksum) => {
      const { etcd, contents } = await target();
      const checksums: unknown[] = [];
      const open = async () => {
        const { Body, ChecksumCRC32 } = await sandbox.client(S3Client).send(new GetObjectCommand({ Bucket, Key }));
        checksums.push(ChecksumCRC32);
        return Body as Readable;
      };
      await restore(etcd, facts(), { ...from(file), open });
      expect(await contents()).toEqual(expected);
      expect(checksums[0]).toMatch(checksum);
    });
  });

  test("a range that is read in parts gives each key once, in order", async () => {
    const { etcd } = await target();
    const name = fc.string({ unit: fc.constantFrom("a", "b", "/", "~", "\x7f", "é", "😀"), maxLength: 8 });
    const names = [...new Set(await fc.sample(name, { seed: 1, numRuns: 12_000 }))];
    const keys = ["/registry/a/", "/registry/é"].flatMap((prefix) => names.map((it) => prefix + it));
    for (let next = 0; next < keys.length; next += 128)
      await etcd.transact(keys.slice(next, next + 128).map((key) => ({ put: key, value: Buffer.from("a") })));

    const read: string[] = [];
    for await (const { key } of etcd.entries(await etcd.revision())) read.push(key);
    expect(read.length).toBeGreaterThan(5000);
    expect(read).toEqual(keys.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))));
  });

  test("format 1 stays readable", async () => {
    const { etcd, contents } = await target();
    const lines = [
      '{"format":"virtual-clusters/etcd","version":1,"cluster":"a","revision":7,"kubernetesVersion":"1.33",' +
        '"podCidr":"10.244.0.0/16","serviceCidr":"10.96.0.0/12","serviceAccountKey":"00","encryptionKeys":{}}',
      '{"key":"/registry/a","value":"b25l"}',
      '{"key":"/registry/b","value":"dHdv","expires":true}',
      '{"count":2}',
    ];
    await restore(etcd, facts(), from(gzipSync(`${lines.join("\n")}\n`)));
    expect(await contents()).toEqual({ "/registry/a": "one", "/registry/b": "two (leased)" });
  });

  test("a restore that cannot or may not succeed writes nothing", async () => {
    const { etcd } = await target({ "/registry/mine": "data" });
    const before = await etcd.revision();
    const flipped = Buffer.from(file);
    flipped[file.length >> 1] ^= 1;
    const locked = `{"key":"/registry/secrets/a/b","value":"${btoa(`k8s:enc:secretbox:v1:first:${"x".repeat(60)}`)}"}`;

    await expect(restore(etcd, facts(), from(file))).rejects.toThrow("the cluster has data");
    for (const [backup, cluster, message] of [
      [file.subarray(0, -20), facts(), "damaged"],
      [flipped, facts(), "damaged"],
      [Buffer.from("text"), facts(), "damaged"],
      [edit(file, (lines) => lines.slice(0, -2)), facts(), "breaks off"],
      [edit(file, (lines) => lines.toSpliced(5, 1)), facts(), "breaks off"],
      [
        edit(file, (lines) => lines.with(5, locked)),
        facts(),
        "None of the backup's keys decrypts /registry/secrets/a/b",
      ],
      [edit(file, (lines) => lines.slice(1)), facts(), "not a backup"],
      [edit(file, (lines) => lines.with(0, lines[0].replace('"version":1', '"version":2'))), facts(), "format 2"],
      [file, facts({ kubernetesVersion: "1.33" }), "of Kubernetes 1.34, and the cluster runs 1.33"],
      [file, facts({ kubernetesVersion: "1.36" }), "the cluster runs 1.36"],
      [file, facts({ serviceCidr: "10.64.0.0/16" }), "serviceCidr is 10.96.0.0/12"],
      [file, facts({ podCidr: "10.128.0.0/16" }), "podCidr is 10.244.0.0/16"],
      [file, source, "it has lost its volume"],
    ] as const) {
      await expect(restore(etcd, cluster, from(backup, true))).rejects.toThrow(message);
    }
    expect(await etcd.revision()).toBe(before);
  });

  test("overwriting keeps the running cluster's nodes and join tokens, and nothing else", async () => {
    const kept = { "/registry/minions/new": "node", "/registry/secrets/kube-system/bootstrap-token-abcdef": "token" };
    const { etcd, contents } = await target({ ...kept, "/registry/a": "1", "/registry/n": "2", "/registry/z": "3" });
    await restore(etcd, facts(), from(file, true));
    expect(await contents()).toEqual({ ...expected, ...kept, "/registry/minions/old": undefined });
  });

  /** Options whose second reading, the one that loads, stops near the end until `next` settles. */
  function stalling(next: () => Promise<unknown>) {
    async function* stalled() {
      yield file.subarray(0, -1000);
      await next();
      yield file.subarray(-1000);
    }
    const readings = [Readable.from([file]), Readable.from(stalled())];
    return { ...from(file), open: async () => readings.shift()! };
  }
  const halfLoaded = (etcd: EtcdClient) => until("some keys", () => etcd.get("/registry/configmaps/a/0"));

  test("an interrupted restore is not backed up, and the next run completes it", async () => {
    const { etcd, contents } = await target();
    await expect(backUp(etcd, facts())).rejects.toThrow("etcd is empty");
    const broken = stalling(() => halfLoaded(etcd).then(() => Promise.reject(new Error("connection lost"))));
    await expect(restore(etcd, facts(), broken)).rejects.toThrow("connection lost");
    await expect(backUp(etcd, facts())).rejects.toThrow("a restore is unfinished");

    await restore(etcd, facts(), from(file));
    expect(await contents()).toEqual(expected);
  });

  test("a restore that was thought dead cannot write after its successor", async () => {
    const { etcd, contents } = await target();
    const successor = halfLoaded(etcd)
      .then(() => restore(etcd, facts(), from(file)))
      .then(() => put(etcd, { "/registry/minions/old": "written by the API" }));
    const overtaken = stalling(() => successor);
    await expect(restore(etcd, facts(), overtaken)).rejects.toThrow("Another restore has taken over.");
    await successor;
    expect(await contents()).toEqual({ ...expected, "/registry/minions/old": "written by the API" });
  });

  test("three new members start above the old revision, agree, and keep their data on a restart", async () => {
    const first = firstRevision(new Date("2027-01-02T09:30:00Z"));
    const three = await startEtcd({ size: 3, prepare: (folder) => startAtRevision(folder, first) });
    stops.push(three.stop);
    await restore(three.etcd, source, from(file));
    const revision = await three.etcd.revision();
    expect(revision).toBeGreaterThan(first);
    // This error is what makes a watcher of the old etcd list everything again.
    await expect(three.etcd.entries(await origin.etcd.revision()).next()).rejects.toThrow("has been compacted");

    await three.stop();
    stops.push(await three.start());
    for (const { url, plainUrl } of three.members) {
      const member = await EtcdClient.connect([url], { rejectUnauthorized: false });
      expect(await member.revision()).toBe(revision);
      expect(await contents(plainUrl)).toEqual(expected);
    }
  });
});

describeWithApiServer();

test("a backup that a compaction overtakes begins again", async () => {
  const { etcd } = await startEtcd();
  // More than the streams read ahead.
  const values = Array.from({ length: 300 }, (_, index) => [`/registry/secrets/a/${index}`, randomBytes(20_000)]);
  await put(etcd, Object.fromEntries(values));
  let tries = 0;
  let file = Buffer.alloc(0);
  await saveTo(etcd, facts(), async (backup) => {
    if (++tries === 1) {
      await put(etcd, { "/registry/secrets/a/later": "a" });
      await etcd.compact(await etcd.revision());
    }
    file = await buffer(backup);
  });
  expect(tries).toBe(2);
  expect(await Array.fromAsync((await readBackup(Readable.from([file]))).entries)).toHaveLength(301);
});
