import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { type RequestOptions, request } from "node:https";
import { text } from "node:stream/consumers";
import type { EtcdAccess } from "../../../lib/contracts/etcd";
import { messageOf } from "../failures";

/** etcd limits a page by keys and not by size, and a value may have 1.5 MiB. */
const PAGE_KEYS = 64;
/** With more keys left in a range than this, it is read in parts. */
const LARGE_RANGE_KEYS = 1024;
const TIMEOUT_MS = 60_000;
/** For a call that a sound member answers at once. */
export const PROBE_MS = 5000;

/** From `start` up to, but without, `end`. */
export type KeyRange = readonly [start: string, end: string];
/** To etcd, an end of one zero byte means no end. */
export const ALL_KEYS: KeyRange = ["\0", "\0"];

export interface KeyValue {
  readonly key: string;
  readonly value: Buffer;
  /** Whether the key has a lease, as events do. */
  readonly expires?: boolean;
}

export type Operation =
  { readonly put: string; readonly value: Buffer; readonly lease?: string } | { readonly delete: KeyRange };

/** The gateway writes bytes as base64 and 64-bit numbers as text, and leaves out what is empty. */
interface Reply {
  readonly header: { readonly revision: string };
  readonly kvs?: readonly { key: string; value?: string; lease?: string; mod_revision: string }[];
  readonly more?: boolean;
  readonly count?: string;
  readonly succeeded?: boolean;
  readonly ID?: string;
}

export function withPrefix(prefix: string): KeyRange {
  return [prefix, prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1)];
}

export function exactly(key: string): KeyRange {
  return [key, `${key}\0`];
}

/** Whether a call failed because etcd has forgotten its revision. */
export function isCompacted(error: unknown): boolean {
  return messageOf(error).includes("has been compacted");
}

/** The files are read anew each time, since they may be renewed. */
export function tlsOptions({ tls }: EtcdAccess): RequestOptions {
  return { ca: readFileSync(tls.ca), cert: readFileSync(tls.certificate), key: readFileSync(tls.key) };
}

/** A client of etcd's JSON gateway, which is the same from 3.4 to 3.6 and needs no gRPC. */
export class EtcdClient {
  /** Uses the first member to show that it has a quorum. */
  public static connect(urls: readonly string[], tls: RequestOptions): Promise<EtcdClient> {
    const tries = urls.map(async (url) => {
      const client = new EtcdClient(url, tls);
      await client.call("kv/range", { key: base64("\0") }, PROBE_MS);
      return client;
    });
    return Promise.any(tries).catch((error: unknown) => {
      throw new Error(`No member of etcd has a quorum: ${messageOf(error)}`);
    });
  }

  public static of(access: EtcdAccess): Promise<EtcdClient> {
    const urls = access.members.map(({ clientUrl }) => clientUrl);
    return EtcdClient.connect(urls, tlsOptions(access));
  }

  constructor(
    private readonly url: string,
    private readonly tls: RequestOptions,
  ) {}

  /** A client of another member. */
  public at(url: string): EtcdClient {
    return new EtcdClient(url, this.tls);
  }

  public async revision(): Promise<number> {
    return Number((await this.call("kv/range", { key: base64("\0") })).header.revision);
  }

  /** A key's value, and the revision of its last change. */
  public async get(key: string): Promise<{ value: Buffer; revision: number } | undefined> {
    const [found] = (await this.call("kv/range", { key: base64(key) })).kvs ?? [];
    return found && { value: Buffer.from(found.value ?? "", "base64"), revision: Number(found.mod_revision) };
  }

  public async hasAny(range: KeyRange): Promise<boolean> {
    return (await this.call("kv/range", { ...encodeRange(range), limit: 1, keys_only: true })).kvs !== undefined;
  }

  /**
   * Every key as it was at one revision, whatever is written meanwhile.
   *
   * For each page etcd counts all the keys to the end of the range, which over one range would take quadratic time. So
   * a large range is read by its next character: `depth` is the length of the prefix that all its keys share.
   */
  public async *entries(revision: number, [start, end] = ALL_KEYS, depth = 0): AsyncGenerator<KeyValue> {
    for (let more = true; more;) {
      const page = await this.page([start, end], revision, PAGE_KEYS);
      let name = "";
      for (const { key, value = "", lease } of page.kvs ?? []) {
        name = Buffer.from(key, "base64").toString();
        yield { key: name, value: Buffer.from(value, "base64"), expires: lease !== undefined };
      }
      [, start] = exactly(name);
      more = page.more ?? false;
      // Beyond ASCII, the order of characters is not that of their bytes.
      if (more && Number(page.count) > LARGE_RANGE_KEYS && name.charCodeAt(depth) < 127) {
        const [, partEnd] = withPrefix(name.slice(0, depth + 1));
        yield* this.entries(revision, [start, partEnd], depth + 1);
        start = partEnd;
      }
    }
  }

  /**
   * Applies all the operations or none, and only if each key in `unchanged` last changed at that revision, or is
   * absent for 0. Gives the new revision, or `undefined` if a key had changed.
   */
  public async transact(
    operations: readonly Operation[],
    unchanged: Readonly<Record<string, number>> = {},
  ): Promise<number | undefined> {
    const reply = await this.call("kv/txn", {
      compare: Object.entries(unchanged).map(([key, revision]) => ({
        key: base64(key),
        target: "MOD",
        result: "EQUAL",
        mod_revision: revision,
      })),
      success: operations.map((it) =>
        "put" in it
          ? { request_put: { key: base64(it.put), value: it.value.toString("base64"), lease: it.lease } }
          : { request_delete_range: encodeRange(it.delete) },
      ),
    });
    return reply.succeeded ? Number(reply.header.revision) : undefined;
  }

  public async grantLease(seconds: number): Promise<string | undefined> {
    return (await this.call("lease/grant", { TTL: seconds })).ID;
  }

  /** Forgets all history before a revision, and frees its space. */
  public async compact(revision: number): Promise<void> {
    await this.call("kv/compaction", { revision, physical: true }).catch((error: unknown) => {
      if (!isCompacted(error)) throw error;
    });
  }

  /** Older gateways pass no more than 4 MiB at once. */
  private page(range: KeyRange, revision: number, limit: number): Promise<Reply> {
    return this.call("kv/range", { ...encodeRange(range), revision, limit }).catch((error: unknown) => {
      if (limit === 1 || !messageOf(error).includes("larger than max")) throw error;
      return this.page(range, revision, limit / 4);
    });
  }

  public async call<T = Reply>(method: string, body: object = {}, timeoutMs = TIMEOUT_MS): Promise<T> {
    const options = { ...this.tls, method: "POST", signal: AbortSignal.timeout(timeoutMs) };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(`${this.url}/v3/${method}`, options, resolve).on("error", reject).end(JSON.stringify(body)),
    );
    const reply = await text(response);
    if (response.statusCode !== 200) throw new Error(`etcd refused ${method}: ${reply.trim()}`);
    return JSON.parse(reply) as T;
  }
}

function base64(key: string): string {
  return Buffer.from(key).toString("base64");
}

function encodeRange([start, end]: KeyRange): object {
  return { key: base64(start), range_end: base64(end) };
}
