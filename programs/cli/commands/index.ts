import type { Command } from "commander";
import { backup, restore } from "./backup";
import { joinCommand } from "./join-command";
import { kubeconfig } from "./kubeconfig";
import { sandbox } from "./sandbox";
import { status } from "./status";
import { sweep } from "./sweep";

/**
 * Each of these only declares a command. Its action loads the code that does the work with `import()`,
 * so that `--help` stays quick.
 */
export const commands: readonly ((program: Command) => void)[] = [
  sandbox,
  kubeconfig,
  status,
  joinCommand,
  backup,
  restore,
  sweep,
];
