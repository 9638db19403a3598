import { Agent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionOptions } from "node:tls";
import { KubeConfig, type KubernetesObject, type RequestContext, makeInformer } from "@kubernetes/client-node";
import { Agent as Dispatcher } from "undici";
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

/** The official client's own dispatcher would not trust an intermediate CA without its root. */
class ConfigWithAgent extends KubeConfig {
  constructor(
    server: string,
    token: string,
    private readonly dispatcher: Dispatcher,
  ) {
    super();
    this.loadFromClusterAndUser({ name: "cluster", server, skipTLSVerify: false }, { name: "user", token });
  }

  public override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(context);
    context.setDispatcher(this.dispatcher);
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
    tls: ConnectionOptions = {},
  ) {
    const connect = { ca: caCertificate, ...TRUST, ...tls };
    const agent = new Agent({ ...connect, keepAlive: true });
    this.api = new KubeApi(() => ({ server: url, ca: caCertificate, token, agent }));
    this.config = new ConfigWithAgent(url, token, new Dispatcher({ connect }));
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
