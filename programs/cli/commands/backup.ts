import { type Command, Option } from "commander";
import { type ClusterOptions, clusterCommand } from "./cluster-options";

interface HostCommandOptions extends ClusterOptions {
  readonly context?: string;
  readonly json?: boolean;
}

export interface BackupCommandOptions extends HostCommandOptions {
  readonly list?: boolean;
  readonly stop?: boolean;
  readonly bucket?: string;
}

export interface RestoreCommandOptions extends HostCommandOptions {
  readonly from: string;
  readonly yes?: boolean;
  readonly backupFirst: boolean;
}

/** Backups are the platform team's business, so these commands reach the host, through kubectl. */
function hostCommand(program: Command, name: string): Command {
  return clusterCommand(program, name)
    .option("--context <context>", "the host's context in your kubeconfig (default: the current one)")
    .option("--json", "print the result as JSON");
}

export function backup(program: Command): void {
  hostCommand(program, "backup")
    .summary("back a cluster up now, or list its backups")
    .description("Backs a cluster up now, and prints the backup's name. Needs kubectl, with access to the host.")
    .addOption(new Option("--stop", "first stop the control plane, and leave it stopped, for a move").conflicts("list"))
    .option("--list", "list the cluster's backups instead, oldest first")
    .option("--bucket <name>", "with --list: look in this bucket, in --region, for a cluster that is gone")
    .action(async (name: string, options: BackupCommandOptions, self: Command) => {
      if (options.bucket && !options.list) self.error("error: --bucket goes with --list");
      const { backUp, list } = await import("../backup/backup.js");
      await (options.list ? list : backUp)(name, options);
    });
}

export function restore(program: Command): void {
  hostCommand(program, "restore")
    .summary("replace a cluster's data with a backup")
    .description(
      "Replaces all of a running cluster's data with a backup. Its API is down meanwhile. If this is interrupted, " +
        "run it again. Needs kubectl, with access to the host. A new cluster takes the prop restoreFrom instead.",
    )
    .requiredOption("--from <backup>", "a name from `backup --list`, of this cluster or another")
    .option("--yes", "go ahead; without this, it only says what it would do, and fails")
    .option("--no-backup-first", "do not back up the data that is replaced")
    .action(async (name: string, options: RestoreCommandOptions) => {
      await (await import("../backup/restore.js")).restore(name, options);
    });
}
