import type { BackupFacts } from "../../../lib/contracts/backups";
import { readReport } from "../../shared/report";
import type { Cluster } from "../cluster";
import { type Finding, distance } from "./finding";

/** For the pod to start, and for the keeper to notice. */
const GRACE_MINUTES = 5;

export async function lastBackup(cluster: Cluster): Promise<Finding[]> {
  const report = await readReport(await cluster.api());
  if (!report) throw new Error("the keeper has never reported");
  const chore = report.chores.backups;
  if (chore && !chore.facts) throw new Error(chore.problem ?? "the keeper has not looked yet");
  return [judgeBackups(chore?.facts as BackupFacts | undefined)];
}

export function judgeBackups(facts: BackupFacts | undefined): Finding {
  const subject = "last backup";
  if (!facts) return { subject, state: "ok", summary: "none: the host names no backupStore" };
  const { lastSuccess } = facts;
  const last = lastSuccess ? `${distance(lastSuccess)} ago, at ${lastSuccess}` : "none yet";
  const problem = problemOf(facts);
  const summary = problem ? `${last}; ${problem}. \`virtual-clusters backup\` says what stops it` : last;
  return { subject, state: problem ? "problem" : "ok", summary, ...facts };
}

function problemOf(facts: BackupFacts): string | false {
  const { intervalMinutes, scheduledSince, lastStart = "", lastSuccess = "", running } = facts;
  if (!scheduledSince) return "the CronJob is gone from the host";
  if (!running && lastStart > lastSuccess) return `that of ${lastStart} failed`;
  const minutes = (Date.now() - Date.parse(lastSuccess || scheduledSince)) / 60_000;
  return minutes > 2 * intervalMinutes + GRACE_MINUTES && `one is due every ${intervalMinutes} minutes`;
}
