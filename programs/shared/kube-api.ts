import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";

export const FIELD_MANAGER = "virtual-clusters";
const TIMEOUT_MS = 35_000;
const PAGE_SIZE = "200";
/** A cluster's CA may be an intermediate, and is then trusted without its root. */
export const TRUST = { allowPartialTrustChain: true };

export interface Connection {
  readonly server: string;
  readonly ca: string;
  readonly cert?: string;
  readonly key?: string;
  readonly token?: string;
}

/** An object as the API gives it. */
export interface LiveObject {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid: string;
    readonly creationTimestamp: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly managedFields?: readonly { readonly manager: string }[];
    readonly finalizers?: readonly string[];
    readonly ownerReferences?: readonly { readonly kind: string }[];
  };
}

/** A ConfigMap, or a Secret, whose values are in base64. */
export interface DataObject extends LiveObject {
  readonly data?: Readonly<Record<string, string>>;
}

export class ApiError extends Error {
  constructor(
    public readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The few calls that the keeper and the command make. The official client is larger than a ConfigMap. */
export class KubeApi {
  constructor(
    public readonly connection: () => Connection,
    private readonly timeoutMs = TIMEOUT_MS,
  ) {}

  /** The same API, for checks that should not wait long. */
  public get impatient(): KubeApi {
    return new KubeApi(this.connection, 10_000);
  }

  /** Gives `undefined` for what does not exist. */
  public get<T = LiveObject>(path: string): Promise<T | undefined> {
    return this.send<T>("GET", path).catch(ifMissing);
  }

  public async list<T = LiveObject>(path: string, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    let next = "";
    do {
      const search = new URLSearchParams({ ...query, limit: PAGE_SIZE, continue: next });
      const page = await this.send<{ items: T[]; metadata: { continue?: string } }>("GET", `${path}?${search}`);
      items.push(...page.items);
      next = page.metadata.continue ?? "";
    } while (next);
    return items;
  }

  public create<T = LiveObject>(path: string, object: object): Promise<T> {
    return this.send("POST", path, object);
  }

  /** Server-side apply, taking over any field that another manager holds. */
  public apply<T = LiveObject>(path: string, object: object): Promise<T> {
    const options = `fieldManager=${FIELD_MANAGER}&force=true&fieldValidation=Strict`;
    return this.send("PATCH", `${path}?${options}`, object, "application/apply-patch+yaml");
  }

  public merge<T = LiveObject>(path: string, patch: object): Promise<T> {
    return this.send("PATCH", path, patch, "application/merge-patch+json");
  }

  /** Succeeds if the object is gone already. Its dependents go too, which for a Job is not the default. */
  public async delete(path: string, options: object = {}): Promise<void> {
    await this.send("DELETE", path, { propagationPolicy: "Background", ...options }).catch(ifMissing);
  }

  public async send<T>(method: string, path: string, body?: object, type?: string): Promise<T> {
    return JSON.parse(await this.text(method, path, body, type)) as T;
  }

  /** Lists a collection. `changed` ends at its next change, or after some seconds without one. */
  public async listAndWatch<T>(path: string): Promise<{ items: T[]; changed: () => Promise<void> }> {
    const { items, metadata } = await this.send<{ items: T[]; metadata: { resourceVersion: string } }>("GET", path);
    const changed = async (): Promise<void> => {
      const events = await this.open(
        "GET",
        `${path}?watch=1&timeoutSeconds=20&resourceVersion=${metadata.resourceVersion}`,
      );
      await events[Symbol.asyncIterator]().next();
      events.destroy();
    };
    return { items, changed };
  }

  public async text(method: string, path: string, body?: object, type?: string): Promise<string> {
    return text(await this.open(method, path, body, type));
  }

  private async open(method: string, path: string, body?: object, type = "application/json"): Promise<IncomingMessage> {
    const { server, token, ...tls } = this.connection();
    // An apply is parsed as YAML, which refuses or folds these characters unless they are escaped.
    const payload = Buffer.from(
      (JSON.stringify(body) ?? "").replace(/[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g, escaped),
    );
    const headers = {
      accept: "application/json, */*",
      "content-type": type,
      "content-length": payload.length,
      "user-agent": "virtual-clusters",
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const call = request(server + path, { ...tls, ...TRUST, method, headers, timeout: this.timeoutMs });
    call.on("timeout", () => call.destroy(new Error(`${server} did not answer in ${this.timeoutMs / 1000} s`)));
    // Once there is a response, reading it reports the failure.
    call.on("error", () => {});
    const [response] = (await once(call.end(payload), "response")) as [IncomingMessage];
    const { statusCode = 500 } = response;
    if (statusCode < 300) return response;
    const content = await text(response);
    const isStatus = response.headers["content-type"]?.startsWith("application/json");
    throw new ApiError(statusCode, isStatus ? (JSON.parse(content) as Error).message : content.trim());
  }
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function ifMissing(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
  return undefined;
}

export function secretData(values: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, it]) => [key, Buffer.from(it).toString("base64")]));
}

export function secretValue(secret: DataObject | undefined, key: string): string | undefined {
  const value = secret?.data?.[key];
  return value && Buffer.from(value, "base64").toString();
}
