import { spawnSync } from "node:child_process";
import { DeleteObjectCommand, HeadObjectCommand, S3Client, type S3ServiceException } from "@aws-sdk/client-s3";
import { type BackupSettings, NOTHING_TO_SAVE, backupSource, stagingKey } from "../../../lib/contracts/backups";
import { messageOf } from "../../shared/failures";
import { copyObject } from "../../shared/s3-copy";
import { Cluster } from "../cluster";
import type { RestoreCommandOptions } from "../commands/backup";
import { BackupCronJob } from "./cron-job";
import { Kubectl } from "./kubectl";
import { isEtcdLost, startEtcdAnew } from "./lost-etcd";
import { isPaused, pause, resume, waitUntilServing } from "./pause";

export async function restore(name: string, options: RestoreCommandOptions): Promise<void> {
  const { from } = options;
  const cluster = await Cluster.find(name, options);
  const host = new Kubectl(cluster.name, options.context);
  const schedule = await BackupCronJob.of(host);
  const { store, extension, restoreCommand } = schedule.settings;
  const s3 = cluster.aws(S3Client, store.region);

  if (!backupSource(from, extension)) {
    throw new Error(`--from is "${from}". Give a name from \`backup --list\` that ends in ${extension}.`);
  }
  await requireReadable(s3, store.bucketName, from);
  if (!options.yes) {
    throw new Error(`This would replace all the data of ${cluster.name} with ${from}. Add --yes to go ahead.`);
  }

  let previous: string | undefined;
  const saveCurrent = async (): Promise<void> => {
    if (!options.backupFirst) return;
    previous = await schedule.run({ action: "save" }).catch((error: unknown) => {
      if (messageOf(error).includes(NOTHING_TO_SAVE)) return undefined;
      throw new Error(`The present data could not be backed up: ${messageOf(error)} --no-backup-first skips this.`);
    });
    if (previous) console.error(`The present data is in ${previous}.`);
  };
  if (restoreCommand) {
    await saveCurrent();
    runEngineTool([...restoreCommand, ...host.contextFlags], store, options);
  } else {
    await overwrite(host, schedule, s3, from, saveCurrent);
  }
  console.error("Pods show the state that they had in the backup until their nodes report, which can take a minute.");
  const result = { cluster: cluster.name, restored: from, previous };
  console.log(options.json ? JSON.stringify(result) : `${cluster.name} runs on the data of ${from}.`);
}

/** The answer to a HEAD has no body, so the SDK's own message is "UnknownError". */
async function requireReadable(s3: S3Client, bucket: string, backup: string): Promise<void> {
  await s3.send(new HeadObjectCommand({ Bucket: bucket, Key: backup })).catch((error: Partial<S3ServiceException>) => {
    const status = error.$metadata?.httpStatusCode;
    if (status === undefined) throw error;
    if (status === 404) throw new Error(`${bucket} holds no backup ${backup}.`);
    throw new Error(`S3 answers ${status} for ${backup} in ${bucket}. Check your permissions, and --profile.`);
  });
}

async function overwrite(
  host: Kubectl,
  schedule: BackupCronJob,
  s3: S3Client,
  backup: string,
  saveCurrent: () => Promise<void>,
): Promise<void> {
  const staged = { Bucket: schedule.settings.store.bucketName, Key: stagingKey(host.name) };
  let paused = await isPaused(host);
  try {
    await schedule.cancel("overwrite");
    if (await isEtcdLost(host)) {
      console.error("etcd has lost its data. Stopping the control plane, and starting etcd anew.");
      paused = true;
      await startEtcdAnew(host);
    } else if (paused) {
      console.error("Taking over from a restore that was interrupted.");
      await pause(host);
    }
    await copyObject(s3, staged.Bucket, backup, staged.Key);
    console.error(await schedule.run({ action: "check", backup }));
    await saveCurrent();
    if (!paused) {
      console.error("Stopping the control plane.");
      paused = true;
      await pause(host);
    }
    console.error(await schedule.run({ action: "overwrite", backup }));
    await resume(host);
    await schedule.suspend(false);
  } catch (error) {
    const state = paused ? "The control plane stays stopped until a restore succeeds." : "Nothing was changed.";
    throw new Error(`${messageOf(error)}\n${state}`);
  } finally {
    // A copy left behind expires with the backups, so it is no reason to fail.
    await s3.send(new DeleteObjectCommand(staged)).catch((error: unknown) => {
      console.error(`The copy at ${staged.Key} could not be deleted: ${messageOf(error)}`);
    });
  }
  await waitUntilServing(host);
}

function runEngineTool(
  [program = "", ...args]: readonly string[],
  { bucketName, region }: BackupSettings["store"],
  { from, profile }: RestoreCommandOptions,
): void {
  const { error, status } = spawnSync(program, [...args, `s3://${bucketName}/${from}?region=${region}`], {
    // Standard output is for the result alone.
    stdio: ["ignore", process.stderr, process.stderr],
    env: { ...process.env, ...(profile && { AWS_PROFILE: profile }) },
  });
  if (error) throw new Error(`This cluster is restored by ${program}, which could not be run: ${error.message}`);
  if (status !== 0) throw new Error(`${program} failed.`);
}
