import type { Command } from "commander";
import type { SweepOptions } from "../sweep";
import { clusterCommand } from "./cluster-options";

export function sweep(program: Command): void {
  clusterCommand(program, "sweep")
    .summary("list what a cluster left in AWS, and delete it when told")
    .description(
      "Lists the load balancers, target groups, security groups, volumes, interfaces and Auto Nodes that a cluster made for itself. Only volumes with the reclaim policy Delete are ever deleted.",
    )
    .option("--delete", "delete them; refused while the cluster is in service")
    .option("--assume-dead", "with --delete: go on although the cluster still exists and its API does not answer")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExit status: 0 if nothing is left to delete, 2 if something is, 1 on an error.")
    .action(async (name: string, options: SweepOptions) => {
      const { runSweep } = await import("../sweep.js");
      process.exitCode = await runSweep(name, options);
    });
}
