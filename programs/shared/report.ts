/**
 * What the keeper tells `virtual-clusters status`. It goes to CloudWatch Logs, which answers whatever becomes of the
 * cluster. A copy in the cluster is for teams in other accounts.
 */
import { type CloudWatchLogsClient, GetLogEventsCommand, PutLogEventsCommand } from "@aws-sdk/client-cloudwatch-logs";
import { REPORT_COPY, reportLog } from "../../lib/contracts/keeper-settings";
import type { Finding } from "./finding";
import type { DataObject, KubeApi } from "./kube-api";

const COPY_PATH = `/api/v1/namespaces/kube-system/configmaps/${REPORT_COPY}`;
const COPY_KEY = "report.json";
/** A report is written at least this often. */
export const HEARTBEAT_SECONDS = 15;

export interface KeeperReport {
  readonly version: 2;
  readonly updatedAt: string;
  /** How many findings are not "ok". Alarms go by this. */
  readonly problems: number;
  readonly findings: readonly Finding[];
}

export async function writeReport(logs: CloudWatchLogsClient, cluster: string, report: KeeperReport): Promise<void> {
  const logEvents = [{ timestamp: Date.parse(report.updatedAt), message: JSON.stringify(report) }];
  await logs.send(new PutLogEventsCommand({ ...reportLog(cluster), logEvents }));
}

export async function readReport(logs: CloudWatchLogsClient, cluster: string): Promise<KeeperReport | undefined> {
  // A page may be empty although there is more. The token stays the same at the stream's start.
  for (let nextToken: string | undefined; ;) {
    const page = await logs.send(new GetLogEventsCommand({ ...reportLog(cluster), limit: 1, nextToken }));
    const message = page.events?.[0]?.message;
    if (message) return JSON.parse(message) as KeeperReport;
    if (page.nextBackwardToken === nextToken) return undefined;
    nextToken = page.nextBackwardToken;
  }
}

export async function writeCopy(api: KubeApi, report: KeeperReport): Promise<void> {
  const data = { [COPY_KEY]: JSON.stringify(report) };
  await api.apply(COPY_PATH, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: REPORT_COPY }, data });
}

export async function readCopy(api: KubeApi): Promise<KeeperReport | undefined> {
  const content = (await api.get<DataObject>(COPY_PATH))?.data?.[COPY_KEY];
  return content === undefined ? undefined : (JSON.parse(content) as KeeperReport);
}
