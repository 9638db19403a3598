import { type Command, InvalidArgumentError, Option } from "commander";
import type { SessionOptions } from "../../sandbox/session";

export function sandbox(program: Command): void {
  program
    .command("sandbox")
    .summary("run a command against a local stand-in for AWS")
    .description(
      "Runs a command against emulated AWS and a real Kubernetes API, with no way to your own account, clusters or Terraform state.",
    )
    .usage("[options] -- <command...>")
    .argument("[command...]", "what to run, such as: npx cdktf deploy")
    .option("--boot", "really run pods and boot nodes (Linux, root)")
    .addOption(
      new Option("--from-source", "boot on the versions that clusters run, built with Go").implies({ boot: true }),
    )
    .option("--keep", "stay up after the command, until Ctrl-C")
    .option("--tofu", "use OpenTofu in place of Terraform")
    .option("--account <profile=id>", "give an AWS profile an emulated account of its own (repeatable)", addAccount)
    .option("--allow-host <host>", "let commands reach a host, such as a chart repository (repeatable)", addHost)
    .addOption(
      new Option("--in <folder>", "use a sandbox that --keep has left up").conflicts([
        "boot",
        "fromSource",
        "keep",
        "tofu",
        "account",
        "allowHost",
      ]),
    )
    .passThroughOptions()
    .action(async (command: string[], options: SessionOptions, self: Command) => {
      if (command.length === 0 && !options.keep) self.error("error: give a command after --, or --keep");
      const { runSession } = await import("../../sandbox/session.js");
      process.exitCode = await runSession(command, options);
    });
}

function addAccount(value: string, accounts: Record<string, string> = {}): Record<string, string> {
  const [, profile, account] = /^([^\s=\]]+)=(\d{12})$/.exec(value) ?? [];
  if (!profile || !account) throw new InvalidArgumentError("Give a profile and 12 digits, such as dev=111122223333.");
  return { ...accounts, [profile]: account };
}

function addHost(host: string, hosts: string[] = []): string[] {
  return [...hosts, host];
}
