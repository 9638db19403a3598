import type { Command } from "commander";
import { type ClusterOptions, clusterCommand } from "./cluster-options";

export function status(program: Command): void {
  clusterCommand(program, "status")
    .summary("check a cluster's health")
    .description(
      "Checks the API, each program, etcd, the tunnel, add-ons, webhooks, credentials, backups, nodes and pools. It names each cause, and the next step.",
    )
    .option("--json", "print JSON")
    .addHelpText("after", "\nExit status: 0 if all is well, 2 if a check failed or could not be made, 1 on an error.")
    .action(async (name: string, options: ClusterOptions & { json?: boolean }) => {
      const { runStatus } = await import("../status/status.js");
      process.exitCode = await runStatus(name, options);
    });
}
