#!/usr/bin/env node
import { Command } from "commander";
import { messageOf } from "../shared/failures";
import { commands } from "./commands";

const program = new Command("virtual-clusters")
  .description("Rehearse and operate the clusters of cdktf-virtual-clusters.")
  .enablePositionalOptions()
  .showHelpAfterError("(add --help for usage)");

for (const register of commands) register(program);

program.parseAsync().catch((error: unknown) => {
  console.error(`virtual-clusters: ${messageOf(error)}`);
  process.exitCode = 1;
});
