/** Tells `virtual-clusters status`, and through it the alarms, what the chores have found. */
import { CloudWatchLogsClient } from "@aws-sdk/client-cloudwatch-logs";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { awsConfig } from "../../shared/aws";
import { HEARTBEAT_SECONDS, type KeeperReport, writeCopy, writeReport } from "../../shared/report";
import type { Chore, ChoreContext, Round } from "../chore";
import { currentReport } from "../report";

export const status: Chore<ChoreSettings["status"]> = ({ region }, context) => {
  const logs = new CloudWatchLogsClient({
    ...awsConfig(region),
    requestHandler: { requestTimeout: 10_000, throwOnRequestTimeout: true },
  });
  return publishing(context, (report) => writeReport(logs, context.clusterName, report));
};

export const statusCopy: Chore<object> = (_, context) =>
  publishing(context, (report) => writeCopy(context.api, report));

function publishing(context: ChoreContext, write: (report: KeeperReport) => Promise<void>): Round {
  let written = { states: "", at: 0 };
  return async () => {
    const report = currentReport(context);
    const states = report.findings.map(({ state }) => state).join();
    if (states !== written.states || Date.now() - written.at > HEARTBEAT_SECONDS * 1000) {
      await write(report);
      written = { states, at: Date.now() };
    }
    return 2;
  };
}
