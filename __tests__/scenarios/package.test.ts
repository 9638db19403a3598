import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { transformSync } from "@swc/core";
import { run } from "../../programs/sandbox/processes";
import { commitAll, copyCheckout, writeFiles } from "../support/folders";
import { ROOT, TestSandbox, TIMEOUT } from "../support/sandbox";

jest.setTimeout(TIMEOUT);

const work = mkdtempSync(join(tmpdir(), "virtual-clusters-package-"));
const project = (name) => join(work, name);
const sandbox = new TestSandbox(join(project("tarball"), "node_modules", ".bin", "virtual-clusters"));

// What `npm test` sets would point npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);

/** An app around the README's first sample. */
function readmeApp(stack, type) {
  const sample = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"))[1];
  const IMPORT = /^import .*?;$/gms;
  const source = `
    import { AwsProvider } from "@cdktf/provider-aws/lib/provider/index.js";
    import { App, TerraformStack } from "cdktf";
    ${sample.match(IMPORT).join("\n")}
    class Sample extends TerraformStack {
      constructor(scope, id) {
        super(scope, id);
        new AwsProvider(this, "aws");
        ${sample.replace(IMPORT, "")}
      }
    }
    const app = new App();
    new Sample(app, "${stack}");
    app.synth();`;
  const jsc = { parser: { syntax: "typescript" }, target: "esnext" };
  return transformSync(source, { jsc, module: { type: type === "module" ? "es6" : "commonjs" } }).code;
}

async function install(name, type, source) {
  const cwd = writeFiles(project(name), {
    "package.json": { name, type, private: true },
    "cdktf.json": { language: "typescript", app: "node main.js", projectId: name, sendCrashReports: "false" },
    "main.js": readmeApp(name, type),
  });
  await run(["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", source], { cwd, env });
}

async function deploy(name) {
  // The checkout lends only the cdktf command. The library, its peers and the sandbox are the installed ones.
  const command = [join(ROOT, "node_modules", ".bin", "cdktf"), "deploy", "--auto-approve", "--no-color"];
  const inSandbox = ["npx", "virtual-clusters", "sandbox", "--in", sandbox.record.folder, "--", ...command];
  return run(inSandbox, { cwd: project(name), env: { ...env, CI: "true" } });
}

const deploys = {};
let tarball;

beforeAll(async () => {
  const cwd = await copyCheckout(project("source"));
  await commitAll(cwd);
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  tarball = join(cwd, (await run(["npm", "pack", "--silent"], { cwd, env })).trim());
  await install("tarball", "commonjs", tarball);
  await sandbox.start();

  // Side by side, because a deploy mostly sleeps.
  deploys.tarball = deploy("tarball").catch(String);
  deploys.git = install("git", "module", `git+file://${cwd}`)
    .then(() => deploy("git"))
    .catch(String);
});

afterAll(async () => {
  await Promise.all(Object.values(deploys));
  await sandbox.stop();
  rmSync(work, { recursive: true });
});

test.each([
  ["publint", ["--strict"], "All good"],
  ["attw", [], "No problems found"],
])("%s finds nothing wrong with the tarball", async (tool, flags, verdict) => {
  const report = run([join(ROOT, "node_modules", ".bin", tool), tarball, ...flags]);
  expect(await report.catch((error) => error.stdout + error.stderr)).toContain(verdict);
});

test("the tarball holds the library, its programs and its papers, and nothing else", async () => {
  const files = (await run(["tar", "-tzf", tarball])).trim().split("\n");
  expect(
    files.filter(
      (file) => !/^package\/(dist\/|lib\/|programs\/|package\.json$|README\.md$|CHANGELOG\.md$|LICENSE$)/.test(file),
    ),
  ).toEqual([]);
});

test.each([
  ["tarball", "CommonJS"],
  ["git", "ES modules"],
])("installed from %s, the README's sample deploys from %s", async (name) => {
  expect(await deploys[name]).toMatch(/Apply complete! Resources: \d{3} added/);
});
