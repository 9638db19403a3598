// oxlint-disable jest/no-export -- these checks share the deploy of the test file that calls them
import { alertRules } from "../../../lib/control-plane/nested/alert-rules";
import { run } from "../../../programs/sandbox/processes";
import { writeFiles } from "../../support/folders";
import type { BareKeeper } from "../../support/keeper";
import { toolPath } from "../../support/sandbox";

/** Tests of who is told, for a keeper that runs and has a problem. */
export function describeAlerts(keeper: BareKeeper, topic: string) {
  describe("that problem", () => {
    const { sandbox, name, region } = keeper;
    const aws = (...args: string[]) => sandbox.aws(...args, `--region=${region}`);

    test("is in the field that the alarms' metric is made from", async () => {
      const group = `--log-group-name=/virtual-clusters/${name}/status`;
      const [{ events }, { metricFilters }, { MetricAlarms }] = await Promise.all([
        aws("logs", "get-log-events", group, "--log-stream-name=keeper", "--limit=1"),
        aws("logs", "describe-metric-filters", group),
        aws("cloudwatch", "describe-alarms"),
      ]);
      const [{ metricName, metricNamespace, metricValue }] = metricFilters[0].metricTransformations;
      expect(JSON.parse(events[0].message)[metricValue.slice("$.".length)]).toBeGreaterThan(0);
      const watching = { MetricName: metricName, Namespace: metricNamespace, AlarmActions: [topic] };
      expect(MetricAlarms.toSorted((a, b) => a.AlarmName.localeCompare(b.AlarmName))).toMatchObject([
        { ...watching, AlarmName: `${name}-problem` },
        { ...watching, AlarmName: `${name}-silence`, TreatMissingData: "breaching" },
      ]);
    });

    test("fires Prometheus's alert, by promtool, and so does silence", async () => {
      const promtool = await toolPath("prometheus", "promtool");
      const metrics = await keeper.pod.metrics();
      await run([promtool, "check", "metrics"], { input: metrics });

      const [, series, value] = /^(\S+check="keeper"}) (\d)$/m.exec(metrics)!;
      const firing = (eval_time: string, ...alerts: string[]) => ({
        eval_time,
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        exp_samples: alerts.map((alert) => ({ labels: `{alertname="VirtualCluster${alert}"}`, value: 1 })),
      });
      const input_series = [{ series, values: `1+0x15 ${value}+0x15 stale` }];
      const promql_expr_test = [
        firing("15m"),
        firing("20m"),
        firing("30m", "CheckFailing"),
        firing("40m", "KeeperSilent"),
      ];
      const cwd = writeFiles(sandbox.folder(), {
        "rules.yaml": alertRules(name),
        "test.yaml": { rule_files: ["rules.yaml"], tests: [{ interval: "1m", input_series, promql_expr_test }] },
      });
      expect(await run([promtool, "test", "rules", "test.yaml"], { cwd })).toContain("SUCCESS");
    });
  });
}
