import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { DeleteObjectCommand, HeadObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { parse } from "yaml";
import { commitAll, contents, linkPackages, writeFiles } from "../support/folders";
import { ROOT, toolPath, useSandbox } from "../support/sandbox";

const sandbox = useSandbox();

const FLEET = join(ROOT, "examples", "fleet");
const WORKFLOW = join(FLEET, ".github", "workflows", "clusters.yml");
const { jobs } = parse(readFileSync(WORKFLOW, "utf8"));
const Bucket = "fleet-state";
const env = { STATE_BUCKET: Bucket, PLANS: `s3://${Bucket}/plans/1.tar` };

/** A checkout of a pull request that adds or changes these files. */
async function pullRequest(files) {
  const folder = sandbox.folder();
  cpSync(FLEET, folder, { recursive: true });
  await commitAll(folder);
  await commitAll(writeFiles(folder, files));
  linkPackages(folder);
  return folder;
}

/** Runs a step of the workflow as the runner would, and gives its outputs. */
async function step(cwd, job, id, inputs = {}) {
  const { run } = jobs[job].steps.find((candidate) => candidate.id === id);
  const GITHUB_OUTPUT = join(sandbox.folder(), "output");
  writeFileSync(GITHUB_OUTPUT, "");
  await sandbox.run(["bash", "-eo", "pipefail", "-c", run], { cwd, env: { ...env, ...inputs, GITHUB_OUTPUT } });
  const lines = readFileSync(GITHUB_OUTPUT, "utf8").split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split("=")));
}

const stacksOf = (folder, stack = "") => contents(join(folder, "cdktf.out", "stacks", stack));

const change = { "clusters/search.json": { pools: { batch: { instanceTypes: ["t3.large"], minSize: 3 } } } };
let base, planner, applier, outputs;

beforeAll(async () => {
  [base, planner, applier] = await Promise.all([{ "notes.json": {} }, change, change].map(pullRequest));
  await sandbox.run(["npx", "cdktf", "deploy", "network", "--auto-approve"], { cwd: base, env });
  await step(planner, "plan", "synth");
  await step(applier, "apply", "synth");
  const { stacks: STACKS } = await step(planner, "plan", "choose");
  const { checksum: CHECKSUM } = await step(planner, "plan", "plan", { STACKS });
  outputs = { STACKS, CHECKSUM };
});

test("actionlint accepts the workflow and its scripts", async () => {
  const command = [await toolPath("actionlint"), "-shellcheck", await toolPath("shellcheck"), WORKFLOW];
  expect(await sandbox.run(command)).toBe("");
});

test("no job gets AWS's credentials before a reviewer has approved it", () => {
  const signingIn = Object.values<any>(jobs).filter(({ steps }) =>
    steps.some(({ uses }) => uses?.startsWith("aws-actions/")),
  );
  expect(signingIn.map(({ environment }) => environment)).toEqual(["plan", "production"]);
});

test("two folders synthesize the same bytes", () => {
  expect(stacksOf(applier)).toEqual(stacksOf(planner));
});

test("a team's change touches and plans its own stack; any other plans all", async () => {
  expect(outputs.STACKS).toBe("search");
  expect(stacksOf(planner, "search")).not.toEqual(stacksOf(base, "search"));
  for (const other of ["network", "payments"]) expect(stacksOf(planner, other)).toEqual(stacksOf(base, other));
  expect(await step(base, "plan", "choose")).toEqual({ stacks: "network payments search" });
});

test("state is encrypted, and a lock keeps others out", async () => {
  const s3 = sandbox.client(S3Client);
  const state = await s3.send(new HeadObjectCommand({ Bucket, Key: "fleet/network.tfstate" }));
  expect(state.ServerSideEncryption).toBe("AES256");

  const lock = { Bucket, Key: "fleet/network.tfstate.tflock" };
  await s3.send(new PutObjectCommand({ ...lock, Body: '{"ID":"another run"}' }));
  const plan = sandbox.run(["terraform", "-chdir=cdktf.out/stacks/network", "plan"], { cwd: base });
  await expect(plan).rejects.toThrow("Error acquiring the state lock");
  await s3.send(new DeleteObjectCommand(lock));
});

test("plans other than the approved ones are refused", async () => {
  const CHECKSUM = `${"0".repeat(64)}  plans.tar`;
  await expect(step(applier, "apply", "apply", { ...outputs, CHECKSUM })).rejects.toThrow("did NOT match");
});

test("another folder applies the plan, which is stale from then on", async () => {
  await step(applier, "apply", "apply", outputs);
  const { AutoScalingGroups } = await sandbox.client(AutoScalingClient).send(new DescribeAutoScalingGroupsCommand({}));
  expect(AutoScalingGroups.map(({ MinSize }) => MinSize)).toEqual([3]);

  await expect(step(applier, "apply", "apply", outputs)).rejects.toThrow("Saved plan is stale");
  const replan = ["terraform", "-chdir=cdktf.out/stacks/search", "plan"];
  expect(await sandbox.run(replan, { cwd: planner })).toContain("No changes.");
});
