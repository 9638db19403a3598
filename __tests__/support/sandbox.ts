import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { credentialsFor, DEFAULT_ACCOUNT, DEFAULT_REGION, PROFILES } from "../../programs/sandbox/aws/accounts";
import { SANDBOX_VARIABLE, withoutDropped } from "../../programs/sandbox/environment";
import { run } from "../../programs/sandbox/processes";
import { readRecord, type SandboxRecord } from "../../programs/sandbox/record";

export { until } from "../../programs/sandbox/processes";
export { toolPath } from "../../programs/sandbox/tools/install";

export const ROOT = join(__dirname, "..", "..");
export const CLI = join(ROOT, "dist", "cli", "main.mjs");
export const TEAM_ACCOUNT = PROFILES.team;

/** Long enough for a deploy on a busy machine. */
export const TIMEOUT = 20 * 60_000;

interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/**
 * A sandbox for the tests of a file, run by the built command with these flags.
 * Inside a sandbox (`virtual-clusters sandbox --in <folder> -- npx jest …`) it is that one, which stays up.
 */
export function useSandbox(...flags: string[]): TestSandbox {
  const sandbox = new TestSandbox();
  jest.setTimeout(TIMEOUT);
  beforeAll(() => sandbox.start(...flags), TIMEOUT);
  afterAll(() => sandbox.stop(), TIMEOUT);
  return sandbox;
}

export class TestSandbox {
  record!: SandboxRecord;
  stop = async () => {};

  constructor(private readonly program = CLI) {}

  async start(...flags: string[]) {
    this.record = readRecord(process.env[SANDBOX_VARIABLE] ?? (await this.launch(flags)));
  }

  private launch(flags: string[]) {
    // The command ends when this process closes its input, or dies, and the sandbox with it.
    const command = ["sh", "-c", `echo "$${SANDBOX_VARIABLE}"; read -r _`];
    const child = spawn(process.execPath, [this.program, "sandbox", ...flags, "--", ...command], { env: process.env });
    const closed = once(child, "exit");
    this.stop = async () => {
      child.stdin.destroy();
      await closed;
    };
    let log = "";
    child.stderr.on("data", (chunk) => (log += chunk));
    return new Promise<string>((resolve, reject) => {
      child.stdout.once("data", (line) => resolve(String(line).trim()));
      child.once("close", () => reject(new Error(`The sandbox did not start:\n${log}`)));
    });
  }

  get host() {
    return this.record.host;
  }

  get env() {
    return { ...withoutDropped(process.env), ...this.record.variables };
  }

  /** A new folder that goes with the sandbox. */
  folder() {
    return mkdtempSync(join(this.record.folder, "test-"));
  }

  /** Gives a command's standard output, or fails with all that it printed. */
  async run(command: string[], { env, ...options }: RunOptions = {}) {
    try {
      return await run([...this.record.commandPrefix, ...command], { ...options, env: { ...this.env, ...env } });
    } catch (error) {
      const { message, stdout = "" } = error as Error & { stdout?: string };
      throw new Error(`${message}\n${stdout.slice(-4000)}`, { cause: error });
    }
  }

  /** Runs the built `virtual-clusters`. */
  cli(args: string[], options?: RunOptions) {
    return this.run([process.execPath, this.program, ...args], options);
  }

  kubectl(...args: string[]) {
    return this.run(["kubectl", ...args]);
  }

  /** `kubectl get` on the host, parsed. */
  async get(...args: string[]) {
    return JSON.parse(await this.kubectl("get", "--output=json", ...args));
  }

  /** Installs a CRD from a file, in place of the sandbox's own if it has one. */
  async loadCrd(file: string) {
    await this.kubectl("apply", "--server-side", "--force-conflicts", "--filename", file);
    await this.kubectl("wait", "--for=condition=Established", "--filename", file);
  }

  /** The AWS CLI, parsed. It takes a second to start: for many calls use `client`. */
  async aws(...args: string[]) {
    return JSON.parse((await this.run(["aws", "--output=json", ...args])) || "{}");
  }

  /** An AWS SDK client of the emulator, such as `sandbox.client(EC2Client)`. */
  client<T>(Client: new (config: object) => T, { account = DEFAULT_ACCOUNT, region = DEFAULT_REGION } = {}) {
    return new Client({ endpoint: this.record.awsEndpoint, region, credentials: credentialsFor(account) });
  }

  /** Synthesizes one stack, which already has an AWS provider. */
  stack(build: (stack: TerraformStack) => void, name = "test") {
    const stack = new Deployment(this, name, join(this.record.folder, "apps", name));
    stack.synth(build);
    return stack;
  }

  /** Synthesizes an app, and gives its stacks by name. */
  app(build: (app: App) => void) {
    const app = new App({ outdir: this.folder() });
    build(app);
    app.synth();
    const stacks = app.node.children.filter(TerraformStack.isStack).map(({ node }) => node.id);
    return Object.fromEntries(stacks.map((name) => [name, new Deployment(this, name, app.outdir)]));
  }
}

export interface Change {
  address: string;
  /** Such as `create`, `update`, or `delete,create`. */
  action: string;
  /** Each attribute that an update or a replacement changes, as `[before, after]`. */
  attributes: Record<string, [unknown, unknown]>;
}

/** A synthesized stack, and real Terraform on it. */
export class Deployment {
  private initialized = false;

  constructor(
    private readonly sandbox: TestSandbox,
    readonly name: string,
    private readonly outdir: string,
  ) {}

  get folder() {
    return join(this.outdir, "stacks", this.name);
  }

  /** Synthesizes the stack anew from other code. Its state stays. */
  synth(build: (stack: TerraformStack) => void) {
    mkdirSync(this.outdir, { recursive: true });
    const app = new App({ outdir: this.outdir });
    const stack = new TerraformStack(app, this.name);
    new AwsProvider(stack, "aws", { region: DEFAULT_REGION });
    build(stack);
    app.synth();
    this.initialized = false;
    return this;
  }

  async terraform(...args: string[]) {
    const options = { cwd: this.folder, env: { TF_IN_AUTOMATION: "1", TF_INPUT: "0" } };
    if (!this.initialized) await this.sandbox.run(["terraform", "init", "-no-color"], options);
    this.initialized = true;
    return this.sandbox.run(["terraform", ...args], options);
  }

  async apply(...args: string[]) {
    await this.terraform("apply", "-auto-approve", "-no-color", "-parallelism=30", ...args);
    return this;
  }

  async destroy(...args: string[]) {
    await this.apply("-destroy", ...args);
  }

  /** What an apply would change. An empty plan is `[]`. */
  async plan(...args: string[]): Promise<Change[]> {
    const log = await this.terraform("plan", "-no-color", "-parallelism=30", "-out=saved.tfplan", ...args);
    // Showing a plan starts every provider again.
    if (log.includes("No changes.")) return [];
    const { resource_changes: changes = [] } = JSON.parse(await this.terraform("show", "-json", "saved.tfplan"));
    return changes
      .map(({ address, change: { actions, before, after } }) => ({
        address,
        action: actions.join(),
        attributes: Object.fromEntries(
          Object.keys(before && after ? before : {})
            .filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]))
            .map((key) => [key, [before[key], after[key]]]),
        ),
      }))
      .filter(({ action }) => action !== "no-op");
  }

  async outputs() {
    const outputs = JSON.parse(await this.terraform("output", "-json"));
    return Object.fromEntries(Object.keys(outputs).map((name) => [name, outputs[name].value]));
  }

  /** Every managed resource in the state, or those of one type, with its attributes as `values`. */
  async state(type?: string) {
    const { resources = [] } = JSON.parse((await this.terraform("state", "pull")) || "{}");
    return resources
      .filter((resource) => resource.mode === "managed" && resource.type === (type ?? resource.type))
      .flatMap(({ type, name, instances }) =>
        instances.map(({ attributes }) => ({ address: `${type}.${name}`, type, values: attributes })),
      );
  }
}
