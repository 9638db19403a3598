/** Running programs so that none of them, and nothing that they start, outlives this process. */
import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Leaves a watcher in the program's process group, which kills the group once descriptor 3 closes.
 * The system closes it when this process dies, so that not even SIGKILL leaves anything behind.
 */
const TETHER = '(trap "" INT TERM HUP; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

interface Options {
  readonly env: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

/** Starts a program in a process group of its own, which ends with the program or with this process. */
export function spawnTethered(
  command: readonly string[],
  stdio: readonly (IOType | number)[],
  options: Options,
): ChildProcess {
  const shell = ["-c", TETHER, "sandbox", ...command];
  const child = spawn("/bin/sh", shell, { ...options, detached: true, stdio: [...stdio, "pipe"] });
  return child.once("exit", () => {
    signalGroup(child, "SIGKILL");
    child.stdio[3]?.destroy();
  });
}

export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has ended already.
  }
}

/**
 * Runs a command on this process's input and output, passes signals on to it, and gives its status as a shell would.
 * With `ownsTerminal` it stays in this process group, as a shell or a pager must, and gets Ctrl-C from the terminal.
 * It may take as long as it likes to end: an interrupted Terraform first finishes what it cannot cancel, and saves it.
 */
export async function runAttached(
  command: readonly string[],
  { ownsTerminal, ...options }: Options & { readonly ownsTerminal?: boolean },
): Promise<number> {
  const child = ownsTerminal
    ? spawn("/bin/sh", ["-c", 'exec "$@"', "sandbox", ...command], { ...options, stdio: "inherit" })
    : spawnTethered(command, ["inherit", "inherit", "inherit"], options);
  const forward = (signal: NodeJS.Signals): void => {
    if (!ownsTerminal) signalGroup(child, signal);
    else if (signal !== "SIGINT") child.kill(signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  try {
    const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return status ?? signalStatus(signal);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, forward);
  }
}

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
