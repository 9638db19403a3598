// `npm start`: takes the quickstart stack through scripts/tour.mjs in a sandbox.
import { resolve } from "node:path";
import { Command, Option } from "commander";

const { boot, fromSource, keep, tofu, config, engine } = new Command("npm start --")
  .description("Deploys the quickstart stack in a sandbox, with no AWS account.")
  .option("--boot", "really run the control plane and boot the nodes (Linux, root)")
  .addOption(
    new Option("--from-source", "boot on the versions that clusters run, built with Go").implies({ boot: true }),
  )
  .option("--keep", "stay up afterwards, until Ctrl-C")
  .option("--tofu", "use OpenTofu in place of Terraform")
  .option("--config <vcluster.yaml>", "make the cluster from this file")
  .addOption(new Option("--engine <engine>", "what runs the control plane").choices(["nested", "vcluster"]))
  .parse()
  .opts();

// npm runs scripts in the package's folder, and says where the user was.
if (config) process.env.VCLUSTER_YAML = resolve(process.env.INIT_CWD ?? ".", config);
if (engine) process.env.ENGINE = engine;

const flags = Object.entries({ boot, "from-source": fromSource, keep, tofu }).flatMap(([name, given]) =>
  given ? [`--${name}`] : [],
);
const tour = [process.execPath, "scripts/tour.mjs", ...(boot ? ["--nodes"] : [])];
// In this process, so that it is the sandbox that gets Ctrl-C.
process.argv.splice(2, Infinity, "sandbox", ...flags, "--", ...tour);
await import("../dist/cli/main.mjs");
