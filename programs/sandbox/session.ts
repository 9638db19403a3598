import { once } from "node:events";
import { withoutDropped } from "./environment";
import { simulatedPods } from "./host/simulated-pods";
import { readRecord, type SandboxRecord } from "./record";
import type { PodRuntime } from "./runtime";
import { startSandbox } from "./sandbox";
import { runAttached, signalStatus, STOP_SIGNALS } from "./tether";
import type { Progress } from "./tools/install";

/** The options of `virtual-clusters sandbox`. */
export interface SessionOptions {
  readonly boot?: boolean;
  readonly fromSource?: boolean;
  readonly keep?: boolean;
  readonly tofu?: boolean;
  readonly account?: Readonly<Record<string, string>>;
  readonly allowHost?: readonly string[];
  readonly in?: string;
}

/** Starts a sandbox, runs the command in it and takes it down. Gives the exit status. */
export async function runSession(command: readonly string[], options: SessionOptions): Promise<number> {
  if (options.in) return runIn(readRecord(options.in), command);

  const interruption = new AbortController();
  const { signal } = interruption;
  // These stay to the end, so that a second Ctrl-C cannot cut the teardown short.
  for (const name of STOP_SIGNALS) process.on(name, () => interruption.abort(name));
  const interrupted = (): number => signalStatus(signal.reason as NodeJS.Signals);

  const runtime = await chooseRuntime(options);
  const { tofu, account: profiles, allowHost: allowedHosts } = options;
  const sandbox = await startSandbox({ runtime, tofu, profiles, allowedHosts, progress, signal }).catch((error) => {
    if (!signal.aborted) throw error;
  });
  if (!sandbox) return interrupted();
  try {
    say(`AWS is emulated, and the EKS cluster "${sandbox.host.name}" is a real Kubernetes API. ${runtime.notice}`);
    const status = command.length > 0 && !signal.aborted ? await runIn(sandbox.record, command) : 0;
    if (signal.aborted) return interrupted();
    if (options.keep) {
      say(`Up until Ctrl-C. From another terminal: npx virtual-clusters sandbox --in ${sandbox.folder} -- <command>`);
      await once(signal, "abort");
    }
    return status;
  } finally {
    await sandbox.stop();
  }
}

async function chooseRuntime({ boot, fromSource = false }: SessionOptions): Promise<PodRuntime> {
  return boot ? (await import("./boot/runtime.js")).bootRuntime({ fromSource }) : simulatedPods;
}

function runIn({ commandPrefix, variables }: SandboxRecord, command: readonly string[]): Promise<number> {
  return runAttached([...commandPrefix, ...command], {
    env: { ...withoutDropped(process.env), ...variables },
    ownsTerminal: process.stdin.isTTY,
  });
}

/** Standard output is the command's alone. */
function say(line: string): void {
  console.error(`sandbox: ${line}`);
}

const progress: Progress = async (title, step, state = () => "still at it") => {
  const started = Date.now();
  say(`${title} ...`);
  const ticker = setInterval(() => say(`  ${state()}, ${Math.round((Date.now() - started) / 1000)} s`), 15_000);
  try {
    return await step();
  } finally {
    clearInterval(ticker);
  }
};
