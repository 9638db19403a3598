// Behind an `import()`, esbuild would keep every command of each AWS client: a megabyte more to ship and to hold.
import { messageOf } from "../shared/failures";
import { etcdSnapshots } from "./backup/etcd-snapshots";
import { vclusterSnapshots } from "./backup/vcluster-snapshots";
import { awaitRollout } from "./chores/rollout";
import { keep } from "./keep";
import { awaitNodes, followNodes } from "./nodes-vpc";
import { teardown } from "./teardown/teardown";

const COMMANDS: Record<string, (argument: string) => Promise<void>> = {
  keep,
  await: (settings) => awaitRollout(JSON.parse(settings)),
  teardown: (settings) => teardown(JSON.parse(settings)),
  "etcd-snapshots": etcdSnapshots,
  "vcluster-snapshots": vclusterSnapshots,
  "await-nodes": (watch) => awaitNodes(JSON.parse(watch)),
  "follow-nodes": (watch) => followNodes(JSON.parse(watch)),
};

// A container's first process has no default handler. Every step is safe to repeat, so nothing needs finishing.
process.once("SIGTERM", () => process.exit(143));

const [command = "", argument = ""] = process.argv.slice(2);
(COMMANDS[command]?.(argument) ?? Promise.reject(`There is no command "${command}".`)).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
