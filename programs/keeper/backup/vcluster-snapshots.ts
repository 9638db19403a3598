/** What the vCluster engine's backup pods run: the request that `vcluster snapshot create` makes. */
import { setTimeout as sleep } from "node:timers/promises";
import { S3Client } from "@aws-sdk/client-s3";
import { type BackupSettings, type VClusterSnapshotSettings, backupName } from "../../../lib/contracts/backups";
import { SERVICE_ACCOUNT_FOLDER } from "../../../lib/contracts/names";
import { awsConfig } from "../../shared/aws";
import { hostApi } from "../../shared/connections";
import { type DataObject, type KubeApi, secretData } from "../../shared/kube-api";
import { readSettings, runTask } from "./task";

const FAILURES = ["Failed", "PartiallyFailed", "Canceled"];

interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

interface Request {
  readonly status?: { readonly phase?: string; readonly error?: { readonly message?: string } };
}

export function vclusterSnapshots(): Promise<void> {
  return runTask(async ({ action }) => {
    if (action !== "save")
      throw new Error(`vCluster's own command restores its snapshots, so there is no "${action}".`);
    const settings = readSettings<VClusterSnapshotSettings>();
    const credentials = await new S3Client(awsConfig(settings.store.region)).config.credentials();
    return requestSnapshot(hostApi(SERVICE_ACCOUNT_FOLDER), settings, credentials);
  });
}

/**
 * Has vCluster upload a snapshot with this pod's credentials, which can only add to the cluster's backups, and waits
 * for it. vCluster then deletes the Secret, and a day later the ConfigMap.
 */
export async function requestSnapshot(
  host: KubeApi,
  { cluster, store, extension, engine }: BackupSettings<VClusterSnapshotSettings>,
  credentials: Credentials,
): Promise<string> {
  const now = new Date();
  const key = backupName(cluster, now, extension);
  const namespace = `/api/v1/namespaces/${cluster}`;
  const labels = {
    "vcluster.loft.sh/snapshot-request": "",
    "vcluster.loft.sh/vcluster-name": engine.release,
    "vcluster.loft.sh/vcluster-namespace": cluster,
  };
  const s3 = {
    bucket: store.bucketName,
    key,
    region: store.region,
    "access-key-id": credentials.accessKeyId,
    "secret-access-key": credentials.secretAccessKey,
    "session-token": credentials.sessionToken,
  };
  const secret = await host.create(`${namespace}/secrets`, {
    metadata: { generateName: "snapshot-request-", labels },
    data: secretData({ snapshotOptions: JSON.stringify({ type: "s3", s3 }) }),
  });
  const { name } = secret.metadata;
  const request = { metadata: { name, creationTimestamp: now }, spec: { url: `s3://${store.bucketName}/${key}` } };
  await host.create(`${namespace}/configmaps`, {
    metadata: { name, labels },
    data: { snapshotRequest: JSON.stringify(request) },
  });

  // The Job's deadline ends this wait.
  for (;;) {
    const current = (await host.get<DataObject>(`${namespace}/configmaps/${name}`))?.data?.snapshotRequest;
    if (!current) throw new Error(`The snapshot request ${name} was deleted.`);
    const { phase = "", error } = (JSON.parse(current) as Request).status ?? {};
    if (phase === "Completed") return key;
    if (FAILURES.includes(phase)) throw new Error(`vCluster's snapshot ended as ${phase}. ${error?.message ?? ""}`);
    await sleep(1000);
  }
}
