import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** A cluster's namespace on the host, through kubectl, which knows every way of signing in. */
export class Kubectl {
  constructor(
    public readonly name: string,
    private readonly context: string | undefined,
  ) {}

  /** The flag that chooses the host, which other tools for Kubernetes take too. */
  public get contextFlags(): string[] {
    return this.context ? ["--context", this.context] : [];
  }

  public async kubectl(args: readonly string[], input?: object): Promise<string> {
    const flags = [...this.contextFlags, "--namespace", this.name];
    const running = promisify(execFile)("kubectl", [...flags, ...args], { maxBuffer: 2 ** 26 });
    running.child.stdin?.on("error", () => undefined).end(JSON.stringify(input));
    const { stdout } = await running.catch((error: NodeJS.ErrnoException & { stderr?: string }) => {
      throw new Error(error.code === "ENOENT" ? "kubectl is not installed." : error.stderr?.trim() || error.message);
    });
    return stdout;
  }

  public async get<T>(kind: string, name: string): Promise<T | undefined> {
    const found = await this.kubectl(["get", kind, name, "--ignore-not-found", "--output=json"]);
    return found ? (JSON.parse(found) as T) : undefined;
  }

  public async list<T>(kind: string, selector = ""): Promise<T[]> {
    const found = await this.kubectl(["get", kind, `--selector=${selector}`, "--output=json"]);
    return (JSON.parse(found) as { items: T[] }).items;
  }

  /** Gives the new object's name. */
  public create(object: object): Promise<string> {
    return this.kubectl(["create", "--filename=-", "--output=jsonpath={.metadata.name}"], object);
  }
}

/** Asks every second, until `check` gives something truthy. */
export async function waitFor<T>(what: string, minutes: number, check: () => Promise<T | false>): Promise<T & {}> {
  for (const deadline = Date.now() + minutes * 60_000; Date.now() < deadline; await sleep(1000)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Waited ${minutes} minutes for ${what}.`);
}
