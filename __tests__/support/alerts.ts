import { run } from "../../programs/sandbox/processes";
import { writeFiles } from "./folders";
import type { WatchedCluster } from "./watched";

/** Has promtool check the keeper's metrics, and evaluate the deployed rules on a line that fails now, and then on silence. */
export async function expectAlertsFor(cluster: WatchedCluster, check: string, folder: string) {
  const metrics = await cluster.onHost("exec", "deployment/keeper", "--", "curl", "-fsS", "127.0.0.1:8080/metrics");
  await run(["promtool", "check", "metrics"], { input: metrics });

  const sample = (name: string) => new RegExp(`^(\\S+check="${name}"}) (\\d)$`, "m").exec(metrics)!.slice(1);
  const [[failing, value], [heartbeat]] = [sample(check), sample("keeper")];
  const input_series = [
    { series: failing, values: `1+0x15 ${value}+0x15 stale` },
    { series: heartbeat, values: "1+0x31 stale" },
  ];
  const firing = (eval_time: string, ...alerts: string[]) => ({
    eval_time,
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    exp_samples: alerts.map((alert) => ({ labels: `{alertname="VirtualCluster${alert}"}`, value: 1 })),
  });
  const promql_expr_test = [firing("15m"), firing("20m"), firing("30m", "CheckFailing"), firing("40m", "KeeperSilent")];
  const cwd = writeFiles(folder, {
    ...JSON.parse(await cluster.onHost("get", "configmap/alert-rules", "--output=json")).data,
    "test.yaml": { rule_files: ["rules.yaml"], tests: [{ interval: "1m", input_series, promql_expr_test }] },
  });
  expect(await run(["promtool", "test", "rules", "test.yaml"], { cwd })).toContain("SUCCESS");
}
