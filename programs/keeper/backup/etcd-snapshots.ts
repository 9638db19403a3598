/** What the nested engine's backup pods run. */
import { createHash, createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import {
  type BackupSettings,
  type EtcdSnapshotSettings,
  backupName,
  backupTime,
  stagingKey,
} from "../../../lib/contracts/backups";
import type { KeeperCommands } from "../../../lib/contracts/keeper-commands";
import { awsConfig } from "../../shared/aws";
import { messageOf } from "../../shared/failures";
import { EtcdClient } from "./etcd-client";
import { firstRevision, startAtRevision } from "./first-revision";
import { check, restore } from "./restore";
import { type ClusterFacts, save } from "./save";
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
        const params = { Bucket: settings.store.bucketName, Key: name, Body: await save(etcd, cluster) };
        await new Upload({ client: s3, params }).done();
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

export async function prepareEtcd({ backup, dataFolder }: KeeperCommands["prepare-etcd"]): Promise<void> {
  const time = backupTime(backup);
  if (!time) throw new Error(`"${backup}" is not the name of a backup.`);
  const revision = firstRevision(time);
  console.log(startAtRevision(dataFolder, revision) ? `etcd starts at revision ${revision}.` : "etcd has run before.");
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
  const [ca, cert, key] = [engine.tls.ca, engine.tls.certificate, engine.tls.key].map((file) => readFileSync(file));
  const publicKey = createPublicKey(readFileSync(engine.serviceAccountKeyFile)).export({ type: "spki", format: "der" });
  const s3 = new S3Client(awsConfig(store.region));
  return {
    settings,
    s3,
    etcd: await EtcdClient.connect(engine.urls, { ca, cert, key }),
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
