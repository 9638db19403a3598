/** What only vCluster's own join script puts on a node. Auto Nodes run that script, and our other nodes do not. */
import type { IConstruct } from "constructs";
import { type Problem, type Values, problemIf, valueAt } from "../../core/value-path";
import { ClusterNodes } from "../../nodes/cluster-nodes";
import { MachineClass } from "../../nodes/machines/machine-class";
import { NodePool } from "../../nodes/node-pool";

export const NODE_SERVICES = ["privateNodes.vpn.enabled", "privateNodes.daemon.enabled"];

/** Ask at synth, since pools are added after the control plane is made. */
export function nodeServiceProblems(cluster: IConstruct, values: Values): Problem[] {
  const wanted = NODE_SERVICES.filter((path) => valueAt(values, path) === true);
  if (wanted.length === 0) return [];
  const parts = cluster.node.findAll();
  const lacking = parts.some((it) => it instanceof ClusterNodes)
    ? parts.filter((it) => it instanceof NodePool || it instanceof MachineClass).map(({ node }) => node.path)
    : ["the team's SharedCluster"];
  return wanted.flatMap((path) =>
    problemIf(
      lacking.length > 0,
      path,
      `is set, but only vCluster's join script installs that, and the nodes of ${lacking.join(", ")} do not run it. ` +
        "Remove it, or make all nodes with cluster.autoNodes.",
    ),
  );
}
