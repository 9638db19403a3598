import { writeFileSync } from "node:fs";
import { type BackupSettings, SETTINGS_VARIABLE } from "../../../lib/contracts/backups";

/** Kubernetes shows what a container writes here in the pod's status. After a failure it shows the log instead. */
const TERMINATION_LOG = "/dev/termination-log";

export function readSettings<Engine>(): BackupSettings<Engine> {
  return JSON.parse(process.env[SETTINGS_VARIABLE] ?? "") as BackupSettings<Engine>;
}

/** Runs a task with the arguments that follow its name, and leaves what it gives for the command to read. */
export async function runTask(
  name: string,
  tasks: Readonly<Record<string, (...args: string[]) => Promise<string>>>,
): Promise<void> {
  const task = tasks[name];
  if (!task) throw new Error(`There is no task "${name}".`);
  const outcome = await task(...process.argv.slice(process.argv.indexOf(name) + 1));
  console.log(outcome);
  writeFileSync(TERMINATION_LOG, outcome);
}
