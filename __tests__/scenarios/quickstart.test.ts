import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRecord } from "../../programs/sandbox/record";
import { copyCheckout } from "../support/folders";
import { ROOT, TestSandbox, TIMEOUT, toolPath, until } from "../support/sandbox";

jest.setTimeout(TIMEOUT);

const clone = mkdtempSync(join(tmpdir(), "virtual-clusters-clone-"));
const sandbox = new TestSandbox();
let start, ended, log;

beforeAll(async () => {
  await copyCheckout(clone);
  // package.test.ts covers installing them.
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  start = spawn("npm", ["start", "--", "--keep"], { cwd: clone, env: { ...process.env, CI: "true" } });
  ended = once(start, "exit");
  log = "";
  for (const stream of [start.stdout, start.stderr]) stream.on("data", (chunk) => (log += chunk));
  const isUp = () => {
    if (start.exitCode !== null) throw new Error(log.slice(-4000));
    return /--in (\S+)/.exec(log)?.[1];
  };
  sandbox.record = readRecord(await until("npm start", isUp, TIMEOUT / 1000));
});

afterAll(async () => {
  if (start.exitCode === null) process.kill(sandbox.record?.pid ?? start.pid, "SIGINT");
  await ended;
  rmSync(clone, { recursive: true });
});

const cdktf = (command) =>
  sandbox.run(["npx", "cdktf", command, "--auto-approve"], { cwd: clone, env: { CI: "true" } });
const terraform = (...args) =>
  sandbox.run(["terraform", "-chdir=cdktf.out/stacks/quickstart", ...args], { cwd: clone });

/** What the account and the host hold, by the service's own word and not by Terraform's. */
async function inventory() {
  const listings = {
    "ec2 describe-vpcs": "Vpcs[?!IsDefault].CidrBlock",
    "ec2 describe-security-groups": "SecurityGroups[?GroupName!='default'].GroupName",
    "ec2 describe-addresses": "Addresses[].PublicIp",
    "ec2 describe-instances": "Reservations[].Instances[?State.Name!='terminated'][].InstanceId",
    "ec2 describe-launch-templates": "LaunchTemplates[].LaunchTemplateName",
    "elbv2 describe-load-balancers": "LoadBalancers[].LoadBalancerName",
    "elbv2 describe-target-groups": "TargetGroups[].TargetGroupName",
    "iam list-roles": "Roles[].RoleName",
    "secretsmanager list-secrets --include-planned-deletion": "SecretList[].Name",
    "eks list-pod-identity-associations --cluster-name=platform": "associations[].serviceAccount",
  };
  const found = [];
  for (const [command, query] of Object.entries(listings)) {
    found.push(...(await sandbox.aws(...command.split(" "), `--query=${query}`)));
  }
  const objects = await sandbox.kubectl("get", "namespaces,persistentvolumes,clusterrolebindings", "--output=name");
  return [
    ...found,
    ...objects.split("\n").filter((name) => !/^$|\/(kube-|default$|system:|cluster-admin$)/.test(name)),
  ];
}

let plans = 0;
async function savePlan() {
  const file = join(sandbox.folder(), `plan-${++plans}`);
  await terraform("plan", `-out=${file}`);
  writeFileSync(`${file}.json`, await terraform("show", "-json", file));
  return `${file}.json`;
}
const scanned = [];

test("npm start deploys, prints what it made and shows an empty second plan", async () => {
  expect(log).toContain("Pods are only simulated");
  expect(log).toMatch(/Apply complete.*What it made.* 1 aws_lb\n.*api-server\S+ +\d\/\d +Running.*No changes\./s);
  expect(readdirSync(clone).filter((name) => name.includes("tfstate"))).toEqual([]);
  scanned.push(await savePlan());
});

test("a destroy leaves nothing", async () => {
  const seeded = ["10.100.0.0/16", "eks-cluster-sg-platform", "namespace/p-default", "namespace/vcluster-platform"];
  expect((await inventory()).length).toBeGreaterThan(seeded.length + 10);
  await cdktf("destroy");
  expect(await inventory()).toEqual(seeded);
  scanned.push(await savePlan());
});

describe("then", () => {
  // checkov is installed and run while the provider sleeps.
  let deploy;
  beforeAll(() => void (deploy = cdktf("deploy").catch((error) => error.message)));

  // A first plan is what a pipeline scans. In the plan of a deployed stack, every policy's text is known too.
  test("checkov fails just the checks that the docs explain", async () => {
    const files = scanned.flatMap((file) => ["--file", file]);
    const options = ["--framework=terraform_plan", "--skip-download", "--soft-fail", "--output=json"];
    const { results } = JSON.parse(await sandbox.run([await toolPath("checkov"), ...options, ...files]));
    expect(results.passed_checks.length).toBeGreaterThan(100);
    const failed = new Set(
      results.failed_checks.map(({ check_id, resource }) => `${check_id} ${resource.split(".")[0]}`),
    );
    const rows = readFileSync(join(ROOT, "docs", "checkov.md"), "utf8").matchAll(/^\| `(CKV\w+)` +\| (.*?) +\|/gm);
    const explained = [...rows].flatMap(([, id, types]) => types.match(/\w+/g).map((type) => `${id} ${type}`));
    expect([...failed].sort()).toEqual(explained.sort());
  });

  test("a second deploy works", async () => {
    expect(await deploy).toMatch(/Apply complete! Resources: \d{3} added, 0 changed, 0 destroyed/);
  });
});

test("npm start ends with status 0, and takes the sandbox with it", async () => {
  process.kill(sandbox.record.pid, "SIGINT");
  expect(await ended).toEqual([0, null]);
  expect(existsSync(sandbox.record.folder)).toBe(false);
});
