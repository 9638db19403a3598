import type { Command } from "commander";
import { type ClusterOptions, clusterCommand } from "./cluster-options";

export function kubeconfig(program: Command): void {
  clusterCommand(program, "kubeconfig")
    .summary("print a cluster's kubeconfig")
    .description("Prints the cluster's admin kubeconfig, which works for at least three more weeks.")
    .option("-o, --output <file>", "write it to a file that only you can read")
    .action(async (name: string, options: ClusterOptions & { output?: string }) => {
      const { fetchKubeconfig } = await import("../kubeconfig.js");
      await fetchKubeconfig(name, options);
    });
}
