// What `npm start` does inside the sandbox: deploy, show what was made, and plan again.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const sandbox = process.env.VIRTUAL_CLUSTERS_SANDBOX;
if (!sandbox) throw new Error("This deploys without asking, so it runs only in a sandbox. Use npm start.");

const terraform = ["terraform", "-chdir=cdktf.out/stacks/quickstart"];

function run([program, ...args], stdout = "inherit") {
  const result = spawnSync(program, args, {
    stdio: ["ignore", stdout, "inherit"],
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (result.status === 0) return result.stdout;
  console.error(`${result.stdout ?? ""}\nFailed: ${program} ${args.join(" ")}`);
  process.exit(result.status ?? 1);
}
const read = (command) => run(command, "pipe");
const heading = (text) => console.log(`\n== ${text}\n`);

heading("cdktf deploy (the AWS provider itself waits a minute for each load balancer)");
run(["npx", "cdktf", "deploy", "quickstart", "--auto-approve"]);

heading("What it made");
const { resources, outputs } = JSON.parse(read([...terraform, "state", "pull"]));
const counts = new Map();
for (const { type, instances } of resources.filter(({ mode }) => mode === "managed")) {
  counts.set(type, (counts.get(type) ?? 0) + instances.length);
}
for (const [type, count] of counts) console.log(`${String(count).padStart(4)} ${type}`);

heading("Pods on the host");
run(["kubectl", "get", "pods", "--all-namespaces"]);

heading("A second plan");
// With this flag, a plan that has changes fails.
console.log(/^No changes.*/m.exec(read([...terraform, "plan", "-no-color", "-detailed-exitcode"]))[0]);

if (process.argv.includes("--nodes")) await showNodes();

async function showNodes() {
  const kubeconfig = join(sandbox, "quickstart.kubeconfig");
  writeFileSync(kubeconfig, read(["sh", "-c", outputs.kubeconfig_command.value]), { mode: 0o600 });
  const kubectl = ["kubectl", `--kubeconfig=${kubeconfig}`];
  heading(`${kubectl.join(" ")} get nodes`);

  const groups = resources.filter(({ type }) => type === "aws_autoscaling_group").flatMap(({ instances }) => instances);
  const wanted = groups.reduce((sum, { attributes }) => sum + attributes.desired_capacity, 0);
  const ready = () => read([...kubectl, "get", "nodes"]).match(/ Ready /g)?.length ?? 0;
  for (const deadline = Date.now() + 600_000; ready() < wanted && Date.now() < deadline;) await sleep(2000);
  run([...kubectl, "get", "nodes"]);
  if (ready() < wanted) throw new Error(`Not all ${wanted} nodes became Ready within ten minutes.`);
}
