import { writeFileSync } from "node:fs";
import { type BackupSettings, type BackupTask, SETTINGS_VARIABLE, TASK_VARIABLE } from "../../../lib/contracts/backups";

/** Kubernetes shows what a container writes here in the pod's status. After a failure it shows the log instead. */
const TERMINATION_LOG = "/dev/termination-log";

export function readSettings<Engine>(): BackupSettings<Engine> {
  return JSON.parse(process.env[SETTINGS_VARIABLE] ?? "") as BackupSettings<Engine>;
}

/** Runs the pod's task, and leaves what it gives for the command to read. */
export async function runTask(run: (task: BackupTask) => Promise<string>): Promise<void> {
  const outcome = await run(JSON.parse(process.env[TASK_VARIABLE] ?? "") as BackupTask);
  console.log(outcome);
  writeFileSync(TERMINATION_LOG, outcome);
}
