/** Reports whether the library's workloads inside the cluster run, and has one that is gone put back. */
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { namespaceOf } from "../../../lib/contracts/objects";
import { finding } from "../../shared/finding";
import { NODES, type Node, isReady } from "../../shared/nodes";
import type { Chore } from "../chore";
import { packedObjects } from "../objects/packed";

/** A Deployment or a DaemonSet. */
interface Workload {
  readonly status: { availableReplicas?: number; numberAvailable?: number; desiredNumberScheduled?: number };
}

export const addons: Chore<ChoreSettings["addons"]> = ({ ownFile }, { api, report, wake }) => {
  const workloads = packedObjects(ownFile)().filter(({ kind }) => kind === "Deployment" || kind === "DaemonSet");

  return async () => {
    const nodes = await api.impatient.list<Node>(NODES);
    const findings = workloads.map(async (object) => {
      const [namespace, kind, { name }] = [namespaceOf(object), object.kind.toLowerCase(), object.metadata];
      const live = await api.impatient.get<Workload>(`/apis/apps/v1/namespaces/${namespace}/${kind}s/${name}`);
      const subject = `add-on ${name}`;
      if (!live) {
        wake("objects");
        return finding(subject, ["it is gone from the cluster. The keeper's line says if it cannot put it back"], "");
      }
      const { availableReplicas = 0, numberAvailable = availableReplicas, desiredNumberScheduled } = live.status;
      const { replicas = 1 } = object.spec as { replicas?: number };
      const wanted = desiredNumberScheduled ?? (nodes.some(isReady) ? replicas : 0);
      const count = `${numberAvailable} of ${wanted} pods are available`;
      const look = `In the cluster, see: kubectl describe ${kind} --namespace ${namespace} ${name}`;
      return finding(subject, [numberAvailable < wanted && `${count}. ${look}`], count);
    });
    report(await Promise.all(findings));
    return 15;
  };
};
