import { Agent, type AgentOptions, type RequestOptions } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig, type KubernetesObject, makeInformer } from "@kubernetes/client-node";
import { KubeApi, TRUST, ifMissing } from "../../shared/kube-api";

export interface KubeObject {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
}

/** The official client's own agent would not trust an intermediate CA without its root. */
class ConfigWithAgent extends KubeConfig {
  constructor(
    server: string,
    token: string,
    private readonly agent: Agent,
  ) {
    super();
    this.loadFromClusterAndUser({ name: "cluster", server, skipTLSVerify: false }, { name: "user", token });
  }

  public override async applyToHTTPSOptions(options: RequestOptions): Promise<void> {
    await super.applyToHTTPSOptions(options);
    options.agent = this.agent;
  }
}

/** The keeper's calls, and the official client's informers. It signs in by its token, or by a certificate in `tls`. */
export class KubeClient {
  private readonly api: KubeApi;
  private readonly config: KubeConfig;

  constructor(
    public readonly url: string,
    public readonly caCertificate: string,
    public readonly token: string,
    tls: AgentOptions = {},
  ) {
    const agent = new Agent({ ca: caCertificate, keepAlive: true, ...TRUST, ...tls });
    this.api = new KubeApi(() => ({ server: url, ca: caCertificate, token, agent }));
    this.config = new ConfigWithAgent(url, token, agent);
  }

  /** A PATCH is a JSON merge patch. */
  public call<T>(method: string, path: string, body?: object): Promise<T> {
    return method === "PATCH" ? this.api.merge(path, body ?? {}) : this.api.send(method, path, body);
  }

  public async exists(path: string): Promise<boolean> {
    return (await this.api.text("GET", path).catch(ifMissing)) !== undefined;
  }

  /**
   * Reports each object of a collection, then each change, until `signal` aborts. What changed during a break is
   * reported after it. Gives a function that lists the objects.
   */
  public watch<T extends KubeObject>(
    path: string,
    signal: AbortSignal,
    onEvent: (object: T, deleted: boolean) => void,
  ): () => T[] {
    const informer = makeInformer<T & KubernetesObject>(this.config, path, () => this.call("GET", path));
    informer.on("add", (object) => onEvent(object, false));
    informer.on("update", (object) => onEvent(object, false));
    informer.on("delete", (object) => onEvent(object, true));
    informer.on("error", async () => {
      await sleep(1000, undefined, { ref: false });
      if (!signal.aborted) await informer.start();
    });
    signal.addEventListener("abort", () => void informer.stop());
    void informer.start();
    return () => [...informer.list()];
  }
}
