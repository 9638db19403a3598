/** Reports whether each of the cluster's workloads on the host has its pods. */
import { type ChoreSettings, KEEPER } from "../../../lib/contracts/keeper-settings";
import { finding } from "../../shared/finding";
import type { LiveObject } from "../../shared/kube-api";
import type { Chore } from "../chore";
import { hostPods, troubleOf } from "../../shared/host-pods";

interface Workload extends LiveObject {
  readonly spec: { readonly replicas: number; readonly selector: { readonly matchLabels?: Record<string, string> } };
  readonly status: { readonly readyReplicas?: number };
}

export const programs: Chore<ChoreSettings["programs"]> = (declared, { host, clusterName, report }) => {
  const list = (kind: string): Promise<Workload[]> =>
    host.impatient.list<Workload>(`/apis/apps/v1/namespaces/${clusterName}/${kind}`);

  async function problemOf(name: string, wanted: number, workload?: Workload): Promise<string | false> {
    if (!workload) return "it is gone from the host. Deploy again";
    const { spec, status } = workload;
    const { readyReplicas: ready = 0 } = status;
    if (spec.replicas < wanted) return `it is scaled to ${spec.replicas} of ${wanted} pods. Deploy again`;
    if (ready >= wanted) return false;
    const selector = Object.entries(spec.selector.matchLabels ?? {}).map((label) => label.join("="));
    const cause = (await hostPods(host, clusterName, selector.join())).map(troubleOf).find(Boolean);
    const look = `On the host, see: kubectl describe pods --namespace ${clusterName} ${name}`;
    return `${ready} of ${wanted} pods are ready${cause ? `; ${cause.replace(/\.$/, "")}` : ""}. ${look}`;
  }

  return async () => {
    const found = [...(await list("deployments")), ...(await list("statefulsets"))];
    // Those of a chart are known only by being there.
    const counts = { ...Object.fromEntries(found.map((it) => [it.metadata.name, it.spec.replicas || 1])), ...declared };
    const findings = Object.entries(counts).map(async ([name, wanted]) => {
      const workload = found.find(({ metadata }) => metadata.name === name);
      const problem = await problemOf(name, wanted, workload);
      return finding(`program ${name}`, [problem], `${wanted} of ${wanted} pods are ready`);
    });
    // The keeper's own pod is not ready until this has run.
    report((await Promise.all(findings)).filter(({ subject }) => subject !== `program ${KEEPER}`));
    return 10;
  };
};
