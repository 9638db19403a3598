import { CloudWatchLogsClient } from "@aws-sdk/client-cloudwatch-logs";
import { messageOf } from "../../shared/failures";
import { type Finding, distance, finding } from "../../shared/finding";
import { HEARTBEAT_SECONDS, type KeeperReport, readCopy, readReport } from "../../shared/report";
import type { Cluster } from "../cluster";

const SILENCE_MS = 3 * HEARTBEAT_SECONDS * 1000;

/** What the keeper has found, on the host and in the cluster. */
export async function keeper(cluster: Cluster): Promise<readonly Finding[]> {
  const report = await latestReport(cluster);
  if (!report) return [finding("keeper", [`has never reported. ${cluster.keeperLogHint}`], "")];
  const { updatedAt, findings } = report;
  if (Date.now() - Date.parse(updatedAt) <= SILENCE_MS) return findings;
  const silence = finding("keeper", [`silent for ${distance(updatedAt)}. ${cluster.keeperLogHint}`], "");
  const outdated = findings.filter(({ subject }) => subject !== silence.subject);
  return [silence, ...outdated.map((it): Finding => ({ ...it, state: "unknown" }))];
}

/** Another account has only the copy in the cluster. */
function latestReport(cluster: Cluster): Promise<KeeperReport | undefined> {
  return readReport(cluster.aws(CloudWatchLogsClient), cluster.name).catch(async (refusal: unknown) =>
    readCopy((await cluster.api()).impatient).catch((error: unknown) => {
      throw new Error(`its report cannot be read: ${messageOf(refusal)}; ${messageOf(error)}`);
    }),
  );
}
