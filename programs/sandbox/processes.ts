import { execFile } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { signalGroup, spawnTethered } from "./tether";

export interface Server {
  readonly log: string;
  /** Waits for a condition, and fails at once, with the end of the log, if the program ends first. */
  ready(check: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

/** Everything that one sandbox has started, and must end. */
export class Processes {
  private readonly cleanups: (() => unknown)[] = [];
  private readonly stopping = new AbortController();

  /** Aborts when the sandbox begins to stop. */
  public readonly signal: AbortSignal = this.stopping.signal;

  constructor(private readonly logFolder: string) {
    mkdirSync(logFolder, { recursive: true });
  }

  /** Starts a program that runs until the sandbox stops. It gets only `env` and a PATH. */
  public start(name: string, command: readonly string[], env: NodeJS.ProcessEnv = {}): Server {
    this.signal.throwIfAborted();
    const log = join(this.logFolder, `${name}.log`);
    const output = openSync(log, "a");
    const child = spawnTethered(command, ["ignore", output, output], { env: { PATH: process.env.PATH, ...env } });
    closeSync(output);
    const ended = once(child, "exit");
    const isRunning = (): boolean => child.signalCode === null && child.exitCode === null;
    const stop = async (): Promise<void> => {
      if (isRunning()) signalGroup(child, "SIGKILL");
      await ended;
    };
    this.defer(stop);
    const ready = (check: () => Promise<unknown>): Promise<void> =>
      until(`${name} to start (see ${log})`, async () => {
        this.signal.throwIfAborted();
        if (isRunning()) return check().catch(() => false);
        throw new Error(`${name} ended while it was starting:\n${readFileSync(log, "utf8").slice(-2000)}`);
      }).then(() => undefined);
    return { log, ready, stop };
  }

  /** Adds a step to the teardown. Steps run in reverse order. */
  public defer(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  /** Ends whatever waits on `signal`, and lets nothing more start. */
  public abort(): void {
    this.stopping.abort();
  }

  /** Runs every step, even after one that fails. */
  public async stop(): Promise<void> {
    this.abort();
    const failures: unknown[] = [];
    for (let cleanup = this.cleanups.pop(); cleanup; cleanup = this.cleanups.pop()) {
      try {
        await cleanup();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0)
      throw new AggregateError(failures, `The sandbox did not stop cleanly: ${failures.join("; ")}`);
  }
}

/** Polls, ever more slowly, until `check` gives something truthy. An error that it throws ends the wait. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutSeconds = 300,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  for (let pause = 50; ; pause = Math.min(pause * 1.3, 1000)) {
    const result = await check();
    if (result) return result as Exclude<NonNullable<T>, false>;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutSeconds} s for ${what}.`);
    await sleep(pause);
  }
}

/** Runs a program to its end and gives its standard output. A failure carries its standard error. */
export async function run(
  [program = "", ...args]: readonly string[],
  options: { env?: NodeJS.ProcessEnv; cwd?: string; signal?: AbortSignal; input?: string } = {},
): Promise<string> {
  const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 28, ...options });
  // A program may end without reading its input; its exit status says whether that matters.
  running.child.stdin?.on("error", () => undefined).end(options.input);
  return (await running).stdout;
}

export function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
