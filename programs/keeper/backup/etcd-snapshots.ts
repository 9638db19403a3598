/** What the nested engine's backup pods run. */
import { createHash, createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { type BackupSettings, type EtcdSnapshotSettings, backupName, stagingKey } from "../../../lib/contracts/backups";
import { awsConfig } from "../../shared/aws";
import { messageOf } from "../../shared/failures";
import { EtcdClient } from "../../shared/etcd/client";
import { check, restore } from "./restore";
import { type ClusterFacts, saveTo } from "./save";
import { keysOf } from "./secrets";
import { readSettings, runTask } from "./task";

export function etcdSnapshots(): Promise<void> {
  return runTask(async (task) => {
    const { settings, etcd, cluster, s3, open } = await connect();
    const staged = (): Promise<Readable> => open(stagingKey(cluster.cluster));
    switch (task.action) {
      case "save": {
        const name = backupName(settings.cluster, new Date(), settings.extension);
        // An upload that fails leaves no object, so every backup in the bucket is whole.
        const place = { Bucket: settings.store.bucketName, Key: name };
        await saveTo(etcd, cluster, (Body) => new Upload({ client: s3, params: { ...place, Body } }).done());
        return name;
      }
      case "load":
        return restore(etcd, cluster, { name: task.backup, open: () => open(task.backup), overwrite: false });
      case "check":
        await check(etcd, cluster, await staged());
        return `${task.backup} is whole, and fits the cluster.`;
      case "overwrite":
        return restore(etcd, cluster, { name: task.backup, open: staged, overwrite: true });
    }
  });
}

interface Connections {
  readonly settings: BackupSettings<EtcdSnapshotSettings>;
  readonly etcd: EtcdClient;
  readonly cluster: ClusterFacts;
  readonly s3: S3Client;
  readonly open: (key: string) => Promise<Readable>;
}

async function connect(): Promise<Connections> {
  const settings = readSettings<EtcdSnapshotSettings>();
  const { store, engine } = settings;
  const publicKey = createPublicKey(readFileSync(engine.serviceAccountKeyFile)).export({ type: "spki", format: "der" });
  const s3 = new S3Client(awsConfig(store.region));
  return {
    settings,
    s3,
    etcd: await reach(engine),
    cluster: {
      cluster: settings.cluster,
      ...engine.cluster,
      serviceAccountKey: createHash("sha256").update(publicKey).digest("hex"),
      encryptionKeys: keysOf(JSON.parse(readFileSync(engine.encryptionFile, "utf8"))),
    },
    open: async (Key) => {
      const { Body } = await s3.send(new GetObjectCommand({ Bucket: store.bucketName, Key })).catch((error) => {
        // To a role that may not list the bucket, S3 says "access denied" of a key that is not there.
        throw new Error(`Cannot read ${Key} in ${store.bucketName}. Does it exist? ${messageOf(error)}`);
      });
      return Body as Readable;
    },
  };
}

/** A member answers nothing while it is defragmented, and none does during an election. */
function reach(engine: EtcdSnapshotSettings, tries = 6): Promise<EtcdClient> {
  const attempt = EtcdClient.of(engine);
  return tries === 1 ? attempt : attempt.catch(() => sleep(1000).then(() => reach(engine, tries - 1)));
}
