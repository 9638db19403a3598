import { messageOf } from "../../shared/failures";
import { Cluster } from "../cluster";
import type { ClusterOptions } from "../commands/cluster-options";
import { table } from "../table";
import { authority, endpoint, servingCertificate } from "./control-plane";
import type { Finding } from "../../shared/finding";
import { keeper } from "./keeper";
import { pools } from "./pools";

/** Each stands alone, so that one that cannot be made hides no other. */
const CHECKS: Record<string, (cluster: Cluster) => Promise<readonly Finding[]>> = {
  endpoint,
  "CA certificate": authority,
  "API certificate": servingCertificate,
  keeper,
  pools,
};

export async function runStatus(name: string, options: ClusterOptions & { json?: boolean }): Promise<number> {
  const cluster = await Cluster.find(name, options);
  await cluster.kubeconfig();
  const results = Object.entries(CHECKS).map(([subject, check]) =>
    check(cluster).catch((error: unknown): Finding[] => [{ subject, state: "unknown", summary: messageOf(error) }]),
  );
  const checks = (await Promise.all(results)).flat();
  const healthy = checks.every(({ state }) => state === "ok");
  console.log(
    options.json
      ? JSON.stringify({ cluster: cluster.name, region: cluster.region, healthy, checks }, null, 2)
      : table(checks.map(({ state, subject, summary }) => [state, subject, summary])),
  );
  return healthy ? 0 : 2;
}
