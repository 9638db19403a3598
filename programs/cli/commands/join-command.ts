import type { Command } from "commander";
import { type ClusterOptions, clusterCommand } from "./cluster-options";

export interface JoinOptions extends ClusterOptions {
  readonly class: string;
  readonly machine?: string;
  readonly seed?: string;
}

export function joinCommand(program: Command): void {
  clusterCommand(program, "join-command")
    .summary("join a machine of your own to a cluster")
    .description(
      "Prints a command that joins a running machine when root runs it there, or writes a new machine's seed files.\n" +
        "Either holds the cluster's CA certificate, and a token that expires within a day.",
    )
    .requiredOption("--class <name>", "the machine class, as the stack names it")
    .option("--machine <name>", "the node's name (default: the machine's host name)")
    .option("--seed <folder>", "write the NoCloud files of that machine of the class, which only you can read")
    .addHelpText(
      "after",
      "\nExample:\n  virtual-clusters join-command payments-1a2b3c4d --class edge | ssh edge-1 sudo sh",
    )
    .action(async (name: string, options: JoinOptions) => {
      const { join } = await import("../join/join.js");
      await join(name, options);
    });
}
