/** What the keeper tells `virtual-clusters status`. It is kept in the cluster, since teams cannot see the host. */
import type { DataObject, KubeApi } from "./kube-api";

const NAME = "virtual-clusters-status";
const PATH = `/api/v1/namespaces/kube-system/configmaps/${NAME}`;
/** A report is written at least this often, so an older one means that the keeper is down. */
export const HEARTBEAT_MS = 120_000;

export interface KeeperReport {
  readonly version: 1;
  readonly updatedAt: string;
  readonly certificateExpiresAt: string;
  readonly chores: Readonly<Record<string, { readonly problem?: string; readonly facts?: object }>>;
}

export async function readReport(api: KubeApi): Promise<KeeperReport | undefined> {
  const content = (await api.get<DataObject>(PATH))?.data?.["status.json"];
  return content === undefined ? undefined : (JSON.parse(content) as KeeperReport);
}

export async function writeReport(api: KubeApi, report: KeeperReport): Promise<void> {
  const data = { "status.json": JSON.stringify(report) };
  await api.apply(PATH, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data });
}
