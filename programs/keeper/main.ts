import type { KeeperCommand, KeeperCommands } from "../../lib/contracts/keeper-commands";
import { messageOf } from "../shared/failures";
import { etcdSnapshots } from "./backup/etcd-snapshots";
import { vclusterSnapshots } from "./backup/vcluster-snapshots";
import { awaitRollout } from "./chores/rollout";
import { keep } from "./keep";
import { awaitNodes, followNodes } from "./nodes-vpc";
import { removeBalancers } from "./teardown/remove-balancers";
import { teardown } from "./teardown/teardown";

// Behind an `import()`, esbuild would keep every command of each AWS client: a megabyte more to ship and to hold.
const COMMANDS: { readonly [Command in KeeperCommand]: (input: KeeperCommands[Command]) => Promise<void> } = {
  keep,
  "await-rollout": awaitRollout,
  teardown,
  "await-nodes": awaitNodes,
  "follow-nodes": followNodes,
  "remove-balancers": removeBalancers,
  "etcd-snapshots": etcdSnapshots,
  "vcluster-snapshots": vclusterSnapshots,
};

async function main(command = "", input = ""): Promise<void> {
  if (!Object.hasOwn(COMMANDS, command)) throw new Error(`There is no command "${command}".`);
  await COMMANDS[command as KeeperCommand](JSON.parse(input) as never);
}

// A container's first process has no default handler. Every step is safe to repeat, so nothing needs finishing.
process.once("SIGTERM", () => process.exit(143));

main(...process.argv.slice(2)).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
