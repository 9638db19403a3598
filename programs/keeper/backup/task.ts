import { writeFileSync } from "node:fs";
import { S3Client } from "@aws-sdk/client-s3";
import {
  type BackupSettings,
  type BackupTask,
  SETTINGS_VARIABLE,
  TASK_VARIABLE,
  newestCopy,
} from "../../../lib/contracts/backups";
import { awsConfig } from "../../shared/aws";
import { copyObject } from "../../shared/s3-copy";

/** Kubernetes shows what a container writes here in the pod's status. After a failure it shows the log instead. */
const TERMINATION_LOG = "/dev/termination-log";

export function readSettings<Engine>(): BackupSettings<Engine> {
  return JSON.parse(process.env[SETTINGS_VARIABLE] ?? "") as BackupSettings<Engine>;
}

/** Runs the pod's task, and leaves what it gives for the command to read. Of a backup, that is its name. */
export async function runTask(run: (task: BackupTask) => Promise<string>): Promise<void> {
  const task = JSON.parse(process.env[TASK_VARIABLE] ?? "") as BackupTask;
  const outcome = await run(task);
  if (task.action === "save") {
    const { store, cluster, extension } = readSettings();
    await copyObject(new S3Client(awsConfig(store.region)), store.bucketName, outcome, newestCopy(cluster, extension));
  }
  console.log(outcome);
  writeFileSync(TERMINATION_LOG, outcome);
}
