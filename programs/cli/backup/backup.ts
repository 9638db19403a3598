import { S3Client, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { backupTime } from "../../../lib/contracts/backups";
import { allPages } from "../../shared/aws";
import { Cluster } from "../cluster";
import type { BackupCommandOptions } from "../commands/backup";
import { BackupCronJob } from "./cron-job";
import { Kubectl } from "./kubectl";

export async function backUp(name: string, options: BackupCommandOptions): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const schedule = await BackupCronJob.of(new Kubectl(cluster.name, options.context));
  const backup = await schedule.run({ action: "save" });
  console.log(options.json ? JSON.stringify({ name: backup, bucket: schedule.settings.store.bucketName }) : backup);
}

export async function list(name: string, options: BackupCommandOptions): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const { bucketName, region } = options.bucket
    ? { bucketName: options.bucket, region: cluster.region }
    : (await BackupCronJob.of(new Kubectl(cluster.name, options.context))).settings.store;

  const query = { Bucket: bucketName, Prefix: `${cluster.name}/` };
  const pages = paginateListObjectsV2({ client: cluster.aws(S3Client, region) }, query);
  const backups = (await allPages(pages, (page) => page.Contents))
    .map(({ Key = "", Size = 0 }) => ({ name: Key, time: backupTime(Key), bytes: Size }))
    .filter(({ time }) => time !== undefined);
  if (backups.length === 0) throw new Error(`${bucketName} holds no backup of ${cluster.name}.`);
  const lines = backups.map(({ name, bytes }) => `${name}  ${(bytes / 2 ** 20).toFixed(2)} MiB`);
  console.log(options.json ? JSON.stringify(backups) : lines.join("\n"));
}
