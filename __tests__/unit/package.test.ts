/** The built package, as a user's program loads it. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOT = join(__dirname, "..", "..");
const outdir = mkdtempSync(join(tmpdir(), "package-"));
afterAll(() => rmSync(outdir, { recursive: true }));

/** Runs Node with no tools on its path and no credentials. */
const node = (...args: string[]) =>
  execFileSync(process.execPath, args, { cwd: ROOT, env: { PATH: outdir, CDKTF_OUTDIR: outdir }, encoding: "utf8" });

test("a plain cluster synthesizes with no tools, and loads nothing that it does not use", () => {
  const script = `process.argv = [0, 0, 1, 1]; require("./bench/apps/clusters.js"); console.log(Object.keys(require.cache).join("\\n"))`;
  const loaded = node("--eval", script).split("\n");
  expect(existsSync(join(outdir, "stacks/team-0/cdk.tf.json"))).toBe(true);
  expect(
    loaded.filter((file) => /\/(zod|yaml|@aws-sdk|cron-job-v1|provider-\w+\/lib\/index\.js)\b/.test(file)),
  ).toEqual([]);
}, 60_000);

test("the stacks synthesize with no tools", () => {
  node("--require=sucrase/register/ts", "stacks/main.ts");
  expect(existsSync(join(outdir, "stacks/quickstart/cdk.tf.json"))).toBe(true);
}, 60_000);

test("the library holds nothing of the command, the keeper's program or the sandbox", () => {
  const { sources } = JSON.parse(readFileSync(join(ROOT, "dist/library/index.js.map"), "utf8"));
  expect(sources).toContain("../../lib/cluster/virtual-cluster.ts");
  expect(sources.filter((file) => !file.startsWith("../../lib/"))).toEqual([]);
});

test("an ES module and a CommonJS one get the same names", () => {
  const print = "console.log(Object.keys(library).filter((name) => /^[A-Z]/.test(name)).sort().join())";
  const required = node("--eval", `const library = require("cdktf-virtual-clusters"); ${print}`);
  expect(required).toContain("VirtualCluster");
  expect(node("--input-type=module", "--eval", `import * as library from "cdktf-virtual-clusters"; ${print}`)).toBe(
    required,
  );
}, 60_000);
