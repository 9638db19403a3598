import { S3Client, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { backupTime, newestCopy } from "../../../lib/contracts/backups";
import { allPages } from "../../shared/aws";
import { Cluster } from "../cluster";
import type { BackupCommandOptions } from "../commands/backup";
import { BackupCronJob } from "./cron-job";
import { Kubectl } from "./kubectl";
import { pause } from "./pause";

export async function backUp(name: string, options: BackupCommandOptions): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const host = new Kubectl(cluster.name, options.context);
  const schedule = await BackupCronJob.of(host);
  if (options.stop) {
    await schedule.suspend(true);
    await pause(host);
    console.error("The control plane is stopped. `virtual-clusters restore` would start it again.");
  }
  const backup = await schedule.run({ action: "save" });
  console.log(options.json ? JSON.stringify({ name: backup, bucket: schedule.settings.store.bucketName }) : backup);
}

export async function list(name: string, options: BackupCommandOptions): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const { bucketName, region } = options.bucket
    ? { bucketName: options.bucket, region: cluster.region }
    : (await BackupCronJob.of(new Kubectl(cluster.name, options.context))).settings.store;

  const find = async (Prefix: string): Promise<{ name: string; time?: Date; bytes: number }[]> => {
    const pages = paginateListObjectsV2({ client: cluster.aws(S3Client, region) }, { Bucket: bucketName, Prefix });
    const objects = await allPages(pages, (page) => page.Contents);
    return objects.map(({ Key = "", Size = 0, LastModified }) => ({
      name: Key,
      time: backupTime(Key) ?? LastModified,
      bytes: Size,
    }));
  };
  const dated = (await find(`${cluster.name}/`)).filter((it) => backupTime(it.name));
  // The copy is of use only once its original has expired.
  const backups = dated.length > 0 ? dated : await find(newestCopy(cluster.name, "."));
  if (backups.length === 0) throw new Error(`${bucketName} holds no backup of ${cluster.name}.`);
  const lines = backups.map(({ name, bytes }) => `${name}  ${(bytes / 2 ** 20).toFixed(2)} MiB`);
  console.log(options.json ? JSON.stringify(backups) : lines.join("\n"));
}
