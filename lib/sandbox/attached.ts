import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs a command on this process's own terminal, passes signals on to it, and gives its status as a shell would. */
export async function runAttached(
  [program = "", ...args]: readonly string[],
  options: { env: NodeJS.ProcessEnv; cwd?: string },
): Promise<number> {
  const child = spawn(program, args, { ...options, stdio: "inherit" });
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  try {
    const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return status ?? signalStatus(signal);
  } catch (error) {
    throw new Error(`Could not run ${program}: ${(error as Error).message}`, { cause: error });
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, forward);
  }
}

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
