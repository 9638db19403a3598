/** Tells `virtual-clusters status` how the chores are doing. It goes in the cluster, since teams cannot see the host. */
import { X509Certificate } from "node:crypto";
import type { Chore, ChoreState } from "../chore";
import type { DataObject, KubeApi } from "../kube-api";

const NAME = "virtual-clusters-status";
const PATH = `/api/v1/namespaces/kube-system/configmaps/${NAME}`;
/** A report is written at least this often, so an older one means that the keeper is down. */
export const HEARTBEAT_MS = 120_000;

export interface KeeperReport {
  readonly version: 1;
  readonly updatedAt: string;
  readonly certificateExpiresAt: string;
  readonly chores: Readonly<Record<string, Pick<ChoreState, "problem" | "facts">>>;
}

export const status: Chore<object> = (_, { api, states }) => {
  let written = { content: "", at: 0 };

  return async () => {
    const others = [...states].filter(([name]) => name !== "status");
    const chores = Object.fromEntries(others.map(([name, { problem, facts }]) => [name, { problem, facts }]));
    const content = JSON.stringify(chores);
    if (content !== written.content || Date.now() - written.at > HEARTBEAT_MS) {
      const certificateExpiresAt = new Date(new X509Certificate(api.connection().cert ?? "").validTo).toISOString();
      const report: KeeperReport = { version: 1, updatedAt: new Date().toISOString(), certificateExpiresAt, chores };
      const data = { "status.json": JSON.stringify(report) };
      await api.apply(PATH, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data });
      written = { content, at: Date.now() };
    }
    return 3;
  };
};

export async function readReport(api: KubeApi): Promise<KeeperReport | undefined> {
  const content = (await api.get<DataObject>(PATH))?.data?.["status.json"];
  return content === undefined ? undefined : (JSON.parse(content) as KeeperReport);
}
