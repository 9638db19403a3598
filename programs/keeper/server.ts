/** The keeper's readiness, and its report in Prometheus's text format. */
import { createServer } from "node:http";
import type { KeeperSettings } from "../../lib/contracts/keeper-settings";
import { messageOf } from "../shared/failures";
import type { ChoreContext } from "./chore";
import { currentReport } from "./report";

type Context = Pick<ChoreContext, "api" | "states" | "clusterName">;

export function serve(context: Context, address: KeeperSettings["listen"]): void {
  createServer(({ url }, response) => {
    response.setHeader("content-type", "text/plain; version=0.0.4");
    try {
      const [status, body] = url === "/metrics" ? [200, metrics(context)] : readiness(context);
      response.writeHead(status).end(body);
    } catch (error) {
      response.writeHead(500).end(messageOf(error));
    }
  }).listen(address);
}

function readiness({ states }: Context): [status: number, body: string] {
  const waiting = [...states].filter(([, state]) => !state.succeeded);
  const reasons = waiting.map(([name, state]) => `${name}: ${state.problem ?? "not done yet"}\n`);
  return [waiting.length > 0 ? 503 : 200, reasons.join("")];
}

function metrics(context: Context): string {
  const { findings } = currentReport(context);
  const own = `virtual_cluster="${context.clusterName}"`;
  const family = (name: string, help: string, samples: [labels: string, value: number][]): string[] => [
    `# HELP virtual_clusters_${name} ${help}`,
    `# TYPE virtual_clusters_${name} gauge`,
    ...samples.map(([labels, value]) => `virtual_clusters_${name}{${labels}} ${value}`),
  ];
  const lines = [
    ...family(
      "check_ok",
      "Whether a line of virtual-clusters status is ok.",
      findings.map(({ subject, state }) => [`${own},check=${JSON.stringify(subject)}`, Number(state === "ok")]),
    ),
    ...findings.flatMap(({ subject, gauges = {} }) =>
      Object.entries(gauges).flatMap(([name, value]) => family(name, `From the check ${subject}.`, [[own, value]])),
    ),
  ];
  return `${lines.join("\n")}\n`;
}
