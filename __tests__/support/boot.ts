import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { type Socket, createServer } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { controlSocket } from "../../programs/sandbox/boot/control";
import type { Operations } from "../../programs/sandbox/boot/operations";
import { splice } from "../../programs/sandbox/boot/splice";
import { connectToApi } from "../../programs/sandbox/boot/stand-ins/connection";
import { run } from "../../programs/sandbox/processes";
import { TRUST } from "../../programs/shared/kube-api";
import { TIMEOUT, TestSandbox, until } from "./sandbox";
import { exchange } from "./traffic";

export { TOOLBOX_IMAGE } from "../../programs/sandbox/boot/images/catalog";

type Remote<T> = {
  [Name in keyof T]: T[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** Like `useSandbox`, with `--boot --from-source`. */
export function useBootedSandbox(...flags: string[]): BootedSandbox {
  const sandbox = new BootedSandbox();
  jest.setTimeout(TIMEOUT);
  beforeAll(() => sandbox.start("--boot", "--from-source", ...flags), TIMEOUT);
  afterAll(() => sandbox.stop(), TIMEOUT);
  return sandbox;
}

export class BootedSandbox extends TestSandbox {
  /** Everything in programs/sandbox/boot/operations.ts, such as `await sandbox.boot.console(instanceId)`. */
  readonly boot = new Proxy({} as Remote<Operations>, {
    get:
      (_, operation: string) =>
      async (...args: unknown[]) => {
        const [response] = await once(this.control("POST", `/${operation}`).end(JSON.stringify(args)), "response");
        const { result, error } = (await json(response)) as { result?: unknown; error?: string };
        if (error) throw new Error(`${operation}: ${error}`);
        return result;
      },
  });

  /** Runs a line of bash on a machine, as root. An instance's machine and node both have its id as their name. */
  async on(machine: string, script: string) {
    return run([...(await this.boot.commandPrefix(machine)), "bash", "-eo", "pipefail", "-c", script]);
  }

  /** Waits for a machine to print something on its console, and gives all that it has printed. */
  consoleShows(machine: string, pattern: RegExp) {
    return until(`${pattern} on the console of ${machine}`, async () => {
      const isThere = (await this.boot.machines()).find(({ name }) => name === machine);
      const output = isThere ? await this.boot.console(machine) : "";
      if (pattern.test(output)) return output;
      if (isThere?.state === "off") throw new Error(`${machine} stopped without ${pattern}:\n${output.slice(-5000)}`);
    });
  }

  /** A connection from the emulated internet, to a load balancer or a host pod, for this process's own clients. */
  async connect(host: string, port: number): Promise<Socket> {
    const [address] = (await this.run(["getent", "ahostsv4", host])).split(" ");
    const [, socket] = await once(this.control("CONNECT", `${address}:${port}`).end(), "connect");
    return socket;
  }

  /**
   * A virtual cluster, by the kubeconfig that its `kubeconfigCommand` prints. It is used from the internet, or from
   * a subnet, which an internal endpoint needs.
   */
  async cluster(kubeconfigCommand: string, { subnetId = "", env = {} } = {}) {
    const file = join(this.folder(), "kubeconfig");
    writeFileSync(file, await this.run(["sh", "-c", kubeconfigCommand], { env }));
    return new TestCluster(this, file, subnetId ? await this.boot.workstation(subnetId) : []);
  }

  private control(method: string, path: string) {
    return request({ socketPath: controlSocket(this.record.folder), method, path, agent: false });
  }
}

export class TestCluster {
  constructor(
    private readonly sandbox: BootedSandbox,
    readonly kubeconfig: string,
    private readonly prefix: string[],
  ) {}

  kubectl(...args: string[]) {
    return this.sandbox.run(this.command(args));
  }

  async get(...args: string[]) {
    return JSON.parse(await this.kubectl("get", "--output=json", ...args));
  }

  apply(...items: object[]) {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.sandbox.run(this.command(["apply", "--filename=-"]), { input });
  }

  /** Waits until at least this many of the objects that `kubectl get` lists are Ready, and gives those. */
  ready(count: number, ...args: string[]) {
    return until(`${count} of ${args.join(" ")} to be Ready`, async () => {
      const { items } = await this.get(...args).catch(() => ({ items: [] }));
      const ready = items.filter(({ status }) => status.conditions?.some(isReady));
      return ready.length >= count && ready;
    });
  }

  /** Waits until it has just this many nodes, all Ready, and each kubelet's version begins so. */
  runs(version: string, count: number) {
    const isDone = async () => {
      const { items } = await this.get("nodes").catch(() => ({ items: [] }));
      const isNew = ({ status }) =>
        status.nodeInfo.kubeletVersion.startsWith(version) && status.conditions.some(isReady);
      return items.length === count && items.every(isNew);
    };
    return until(`${count} nodes of ${version}, and no other`, isDone, 900);
  }

  /** One request from this process, on a connection of its own. The kubeconfig must name a public endpoint. */
  post(path: string, body: object, timeoutMs?: number) {
    const { url, caCertificate: ca, token } = connectToApi(this.kubeconfig);
    return exchange(
      this.sandbox,
      { host: new URL(url).hostname, port: 443, tls: { ca, ...TRUST }, token },
      path,
      body,
      timeoutMs,
    );
  }

  /** A client for this process, which can watch. The kubeconfig must name a public endpoint. */
  async api() {
    const { hostname, port } = new URL(connectToApi(this.kubeconfig).url);
    const path = join(this.sandbox.folder(), "api");
    const relay = createServer((socket) => splice(socket, this.sandbox.connect(hostname, Number(port || 443))));
    await once(relay.listen(path).unref(), "listening");
    return connectToApi(this.kubeconfig, { socketPath: path } as object);
  }

  private command(args: string[]) {
    return [...this.prefix, "kubectl", `--kubeconfig=${this.kubeconfig}`, ...args];
  }
}

export function isReady({ type, status }: { type: string; status: string }) {
  return type === "Ready" && status === "True";
}
