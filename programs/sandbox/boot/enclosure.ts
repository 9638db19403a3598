import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server, Socket } from "node:net";
import { text } from "node:stream/consumers";
import { type Processes, run } from "../processes";
import { asset, standIn } from "./assets";
import type { PortalReply, PortalRequest } from "./stand-ins/portal";

/**
 * The mount, network and process namespaces that hold all of a booted sandbox. Its network has no link to this
 * machine's: the only way in or out is a socket that its first process opens and hands over.
 * That process ends when the sandbox does, however it does, and takes everything else with it.
 */
export class Enclosure {
  private readonly waiting = new Map<number, (reply: PortalReply, handle: unknown) => void>();
  private readonly rulesets = new Map<string | undefined, string>();
  private requests = 0;

  private constructor(
    /** How the names of the machines' control groups start. */
    public readonly cgroup: string,
    private readonly portal: ChildProcess,
    private readonly pid: number,
  ) {
    portal.on("message", (reply: PortalReply, handle) => {
      this.waiting.get(reply.id)?.(reply, handle);
      this.waiting.delete(reply.id);
    });
  }

  public static async open(processes: Processes): Promise<Enclosure> {
    const cgroup = `virtual-clusters-${randomBytes(4).toString("hex")}`;
    const portal = spawn("sh", [asset("scripts/enclose.sh"), cgroup, process.execPath, standIn("portal")], {
      detached: true,
      env: { PATH: process.env.PATH },
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    const complaints = text(portal.stderr as Socket);
    const ended = once(portal, "exit");
    processes.defer(async () => {
      if (portal.connected) portal.disconnect();
      await ended;
    });
    const [pid] = await Promise.race([once(portal, "message"), ended.then(() => [])]);
    if (pid === undefined) throw new Error(`Could not make the sandbox's namespaces: ${await complaints}`);
    return new Enclosure(cgroup, portal, Number(pid));
  }

  /** Where this process finds a file of the enclosure's. */
  public path(inside: string): string {
    return `/proc/${this.pid}/root${inside}`;
  }

  /**
   * The file of a network namespace. Unlike /proc/<pid>/ns/net, it is not there if the enclosure has ended and another
   * process has its id, so a late command cannot land in this machine's own namespaces.
   */
  public networkPath(namespace = "enclosure"): string {
    return this.path(`/run/netns/${namespace}`);
  }

  /** The command line that runs a command inside. */
  public command(command: readonly string[], namespace?: string): string[] {
    return ["nsenter", `--target=${this.pid}`, "--mount", "--pid", `--net=${this.networkPath(namespace)}`, ...command];
  }

  public run(command: readonly string[], options: { namespace?: string; input?: string } = {}): Promise<string> {
    return run(this.command(command, options.namespace), { input: options.input });
  }

  /** Runs `ip` commands, one a line. */
  public async ip(commands: readonly string[], namespace?: string): Promise<void> {
    await this.run(["ip", "-batch", "-"], { namespace, input: commands.join("\n") });
  }

  /** Loads nftables rules, unless they are the ones that it loaded there last. */
  public async nft(ruleset: string, namespace?: string): Promise<void> {
    if (this.rulesets.get(namespace) === ruleset) return;
    await this.run(["nft", "--file", "-"], { namespace, input: ruleset });
    this.rulesets.set(namespace, ruleset);
  }

  /** A server of this process's that listens in the enclosure's network. Port 0 takes a free one. */
  public async listen(host: string, port: number, onConnection: (socket: Socket) => void): Promise<Server> {
    const server = await this.request<Server>({ operation: "listen", host, port });
    return server.on("connection", (socket) => onConnection(socket.setNoDelay().unref())).unref();
  }

  public connect(host: string, port: number): Promise<Socket> {
    return this.request({ operation: "connect", host, port });
  }

  private request<T>(request: Omit<PortalRequest, "id">): Promise<T> {
    const id = ++this.requests;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ error }, handle) => (handle ? resolve(handle as T) : reject(new Error(error))));
      this.portal.send({ ...request, id }, (error) => error && reject(error));
    });
  }
}
