import type { Command } from "commander";

export interface ClusterOptions {
  readonly region?: string;
  readonly profile?: string;
}

/** Declares a command that works on one cluster. Its action passes the argument and options to `Cluster.find`. */
export function clusterCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .argument("<cluster>", "the cluster's name, from the stack's outputs, or the ARN of one of its kubeconfigs")
    .option("--region <region>", "the region of the cluster's nodes (default: your AWS settings)")
    .option("--profile <profile>", "the AWS profile to use");
}
