import { ALARM_MINUTES } from "../../contracts/keeper-settings";

/** Prometheus's rules for the same two things that a cluster's `alarms` watch. */
export function alertRules(clusterName: string): object {
  const own = `virtual_cluster="${clusterName}"`;
  const alert = (name: string, expr: string, minutes: number, summary: string): object => ({
    alert: name,
    expr,
    for: `${minutes}m`,
    labels: { severity: "critical" },
    annotations: {
      summary,
      description: `For the cause and the next step, run: virtual-clusters status ${clusterName}`,
    },
  });
  const rules = [
    alert(
      "VirtualClusterCheckFailing",
      `virtual_clusters_check_ok{${own}} == 0`,
      ALARM_MINUTES.problem,
      `The check {{ $labels.check }} of ${clusterName} fails.`,
    ),
    alert(
      "VirtualClusterKeeperSilent",
      `absent(virtual_clusters_check_ok{${own},check="keeper"})`,
      ALARM_MINUTES.silence,
      `The keeper of ${clusterName} does not report.`,
    ),
  ];
  return { groups: [{ name: clusterName, rules }] };
}
