import type { IncomingMessage } from "node:http";
import { Agent, type AgentOptions, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, hasStatus, TRUST } from "../../shared/kube-api";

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

/** The sandbox's client, which unlike the keeper's can watch. It signs in by its token, or by a certificate in `tls`. */
export class KubeClient {
  private readonly agent: Agent;

  constructor(
    public readonly url: string,
    public readonly caCertificate: string,
    public readonly token: string,
    tls: AgentOptions = {},
  ) {
    this.agent = new Agent({ ca: caCertificate, keepAlive: true, ...TRUST, ...tls });
  }

  /** A PATCH is a JSON merge patch. */
  public async call<T>(method: string, path: string, body?: unknown): Promise<T> {
    return JSON.parse(await text(await this.open(method, path, body))) as T;
  }

  public async exists(path: string): Promise<boolean> {
    try {
      (await this.open("GET", path)).resume();
      return true;
    } catch (error) {
      if (hasStatus(error, 404)) return false;
      throw error;
    }
  }

  /** Reports each object of a collection, then each change, until `signal` aborts. After a break it starts over. */
  public watch<T extends KubeObject>(
    path: string,
    signal: AbortSignal,
    onEvent: (object: T, deleted: boolean) => void,
  ): void {
    const follow = async (): Promise<void> => {
      const input = await this.open("GET", `${path}?watch=true&resourceVersion=0`, undefined, signal);
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type !== "ERROR") onEvent(object, type === "DELETED");
      }
    };
    void (async () => {
      while (!signal.aborted) await follow().catch(() => sleep(1000, undefined, { ref: false }));
    })();
  }

  private async open(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<IncomingMessage> {
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "content-length": Buffer.byteLength(payload),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(this.url + path, { method, headers, signal, agent: this.agent }, resolve)
        .on("error", reject)
        .end(payload),
    );
    const status = response.statusCode ?? 500;
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${await text(response)}`);
    return response;
  }
}
