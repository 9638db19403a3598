import { copyFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROFILES } from "./aws/accounts";
import { autoScaling } from "./aws/auto-scaling/service";
import { Eks } from "./aws/eks/service";
import { signIn, tokenReviewUrl } from "./aws/eks/sign-in";
import { fixes } from "./aws/fixes";
import { chain, startFront } from "./aws/front";
import type { Next } from "./aws/handler";
import { startMoto } from "./aws/moto";
import { conveniences, isolate, withoutDropped } from "./environment";
import { startHostApi } from "./host/api";
import { playCertManager } from "./host/cert-manager/controller";
import { HOST_NAME, seedHost } from "./host/seed";
import { simulatedPods, simulatePods, WITHOUT_WEBHOOKS } from "./host/simulated-pods";
import { pinnedEntries } from "./pins";
import { Processes } from "./processes";
import { type SandboxRecord, writeRecord } from "./record";
import type { PodRuntime, RunningSandbox, Workspace } from "./runtime";
import { writeLauncher } from "./shell";
import { installShim } from "./terraform/install";
import { cacheFolder } from "./tools/cache";
import { installTool, type Progress, silently, toolPath } from "./tools/install";
import { useCache } from "./tools/prune";

/** Where charts and Terraform modules come from. None of them holds an account, a cluster or state. */
const PUBLIC_HOSTS = ["github.com", "github.io", "githubusercontent.com", "charts.loft.sh", "charts.jetstack.io"];

export interface SandboxOptions {
  /** @default simulated pods */
  readonly runtime?: PodRuntime;
  /** Puts OpenTofu behind `terraform` and `tofu`. */
  readonly tofu?: boolean;
  /** More AWS profiles, each with the id of its emulated account. */
  readonly profiles?: Readonly<Record<string, string>>;
  /** More hosts that commands may reach. */
  readonly allowedHosts?: readonly string[];
  readonly progress?: Progress;
  /** Ends a start that is still under way. A sandbox that is up goes on serving, since its command may need it to end. */
  readonly signal?: AbortSignal;
}

export interface Sandbox extends RunningSandbox {
  readonly record: SandboxRecord;
  stop(): Promise<void>;
}

/** Starts a sandbox. If that fails, nothing of it is left. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "virtual-clusters-")));
  const processes = new Processes(join(folder, "logs"));
  processes.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const { progress = silently, signal } = options;
  const step: Progress = (...what) => {
    signal?.throwIfAborted();
    return progress(...what);
  };
  const abort = (): void => processes.abort();
  signal?.addEventListener("abort", abort);
  try {
    return await bringUp({ folder, processes, progress: step }, options);
  } catch (error) {
    await processes.stop();
    throw error;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

async function bringUp(workspace: Workspace, options: SandboxOptions): Promise<Sandbox> {
  const { folder, processes, progress } = workspace;
  const { runtime = simulatedPods, signal } = options;
  processes.defer(await useCache(pinnedEntries(), signal));
  const engine = options.tofu ? "tofu" : "terraform";
  const program = await toolPath(engine, engine, { progress, signal });
  const providers = await installTool("providers", { progress, signal });
  const awsTools = await installTool("aws", { progress, signal });
  const kubernetesBin = join(await installTool("kubernetes", { progress, signal }), "bin");

  const placement = (await runtime.prepare?.(workspace)) ?? {};
  const { handlers = [], commandPrefix = [] } = placement;
  const eks = new Eks(async (name, account) => {
    // The runtime serves the seeded host. A cluster that a stack makes has simulated pods.
    const seeded = name === HOST_NAME;
    const api = await startHostApi(workspace, {
      name,
      bin: kubernetesBin,
      tokenReviewUrl: tokenReviewUrl(awsEndpoint, account),
      placement: seeded ? placement : WITHOUT_WEBHOOKS,
    });
    if (!seeded) await simulatePods(api.client, processes.signal);
    return api;
  });
  const moto = await progress("Starting the AWS emulator", () => startMoto(processes, awsTools));
  // First, so that the runtime sees the instances that a refresh launches.
  const aws: Next = chain([autoScaling(placement), ...handlers, signIn, eks.handler, ...fixes()], moto);
  const awsEndpoint = await startFront(workspace, aws);
  const host = await progress(`Starting the host cluster "${HOST_NAME}"`, () => seedHost(eks, aws));

  // A copy, so that a command may add to it or switch its context.
  const kubeconfig = join(folder, "kubeconfig");
  copyFileSync(host.kubeconfig, kubeconfig);
  const isolation = isolate({
    folder,
    awsEndpoint,
    kubeconfig,
    profiles: { ...PROFILES, ...options.profiles },
    reachable: ["localhost", "127.0.0.1", ...PUBLIC_HOSTS, ...(options.allowedHosts ?? [])],
  });

  const bin = join(folder, "bin");
  writeLauncher(join(bin, "aws"), [
    join(awsTools, "bin", "python"),
    "-I",
    "-W",
    "ignore",
    join(awsTools, "bin", "aws"),
  ]);
  writeLauncher(join(bin, "kubectl"), [join(kubernetesBin, "kubectl")]);
  installShim(bin, providers, {
    program,
    folder: join(folder, "terraform"),
    kubeconfig: host.kubeconfig,
    awsConfig: isolation.AWS_CONFIG_FILE ?? "",
    awsEndpoint,
    // The AWS provider spends a fifth of its CPU collecting garbage.
    env: { ...isolation, GOGC: "300" },
  });

  const variables = { ...conveniences(bin, cacheFolder()), ...isolation };
  const running = { ...workspace, awsEndpoint, host, env: { ...withoutDropped(process.env), ...variables } };
  await playCertManager(host.client, processes.signal);
  await runtime.start(running);
  const { client: _client, ...described } = host;
  const record = { pid: process.pid, folder, awsEndpoint, host: described, variables, commandPrefix };
  writeRecord(record);
  return { ...running, record, stop: () => processes.stop() };
}
