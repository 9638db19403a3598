/** Reports how scheduled backups are going. It takes none itself. */
import { BACKUP } from "../../../lib/contracts/backups";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { type Finding, distance } from "../../shared/finding";
import type { LiveObject } from "../../shared/kube-api";
import type { Chore } from "../chore";

/** For the pod to start, and for the keeper to notice. */
const GRACE_MINUTES = 5;

interface CronJob extends LiveObject {
  readonly status?: { active?: unknown[]; lastScheduleTime?: string; lastSuccessfulTime?: string };
}

/** Times are in ISO 8601. */
interface BackupFacts {
  readonly intervalMinutes: number;
  readonly scheduledSince?: string;
  readonly lastStart?: string;
  readonly lastSuccess?: string;
  readonly running: boolean;
}

export const backups: Chore<ChoreSettings["backups"]> = ({ intervalMinutes }, { host, clusterName, report }) => {
  return async () => {
    const schedule = await host.get<CronJob>(`/apis/batch/v1/namespaces/${clusterName}/cronjobs/${BACKUP}`);
    const facts: BackupFacts = {
      intervalMinutes,
      scheduledSince: schedule?.metadata.creationTimestamp,
      lastStart: schedule?.status?.lastScheduleTime,
      lastSuccess: schedule?.status?.lastSuccessfulTime,
      running: Boolean(schedule?.status?.active?.length),
    };
    report([judgeBackups(facts)]);
    return 30;
  };
};

export function judgeBackups(facts: BackupFacts): Finding {
  const { lastSuccess } = facts;
  const last = lastSuccess ? `${distance(lastSuccess)} ago, at ${lastSuccess}` : "none yet";
  const problem = problemOf(facts);
  const summary = problem ? `${last}; ${problem}. \`virtual-clusters backup\` says what stops it` : last;
  const gauges = lastSuccess ? { last_backup_timestamp_seconds: Date.parse(lastSuccess) / 1000 } : undefined;
  return { subject: "last backup", state: problem ? "problem" : "ok", summary, gauges, ...facts };
}

function problemOf(facts: BackupFacts): string | false {
  const { intervalMinutes, scheduledSince, lastStart = "", lastSuccess = "", running } = facts;
  if (!scheduledSince) return "the CronJob is gone from the host";
  if (!running && lastStart > lastSuccess) return `that of ${lastStart} failed`;
  const minutes = (Date.now() - Date.parse(lastSuccess || scheduledSince)) / 60_000;
  return minutes > 2 * intervalMinutes + GRACE_MINUTES && `one is due every ${intervalMinutes} minutes`;
}
