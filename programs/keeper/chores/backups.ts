/** Reports how scheduled backups are going, to those who cannot see the host. It takes none itself. */
import { BACKUP, type BackupFacts } from "../../../lib/contracts/backups";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import type { LiveObject } from "../../shared/kube-api";
import type { Chore } from "../chore";

interface CronJob extends LiveObject {
  readonly status?: { active?: unknown[]; lastScheduleTime?: string; lastSuccessfulTime?: string };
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
    report(facts);
    return 30;
  };
};
