import { gunzipSync, gzipSync } from "node:zlib";
import { INVENTORY_SECRET } from "../../../lib/contracts/keeper-settings";
import { type ObjectReference, objectKey } from "../../../lib/contracts/objects";
import { messageOf } from "../../shared/failures";
import type { DataObject, KubeApi } from "../../shared/kube-api";
import type { ChoreContext } from "../chore";

const KEY = "v1.json.gz";

interface Stored {
  readonly cluster: string;
  readonly entries: [string, Entry][];
}

export interface Entry extends ObjectReference {
  /** Whether it was there before the keeper first applied it. Such an object is never deleted. */
  readonly adopted: boolean;
  /** Whether the library listed it, and not the user. */
  own?: boolean;
  /** Of the content last applied with success. */
  digest?: string;
}

type Context = Pick<ChoreContext, "api" | "host" | "clusterName" | "log">;

/**
 * The record of what the keeper has applied, by `objectKey`. It is on the host, out of the tenant's reach. A copy in the
 * cluster travels with its backups, so that what a restore brings back is known too.
 */
export class Inventory {
  /**
   * A copy that came with another cluster's backup adds only what this one lists too. Pruning the rest would delete
   * what has just been restored.
   */
  public static async load(context: Context, wanted: readonly ObjectReference[]): Promise<Inventory> {
    const { api, host, clusterName } = context;
    const record = new StoredRecord(host, clusterName, INVENTORY_SECRET);
    const copy = new StoredRecord(api, "kube-system", "virtual-clusters-applied");
    const listed = new Set(wanted.map(objectKey));
    const copied = await copy
      .read()
      .then((it) =>
        it?.entries.filter(
          ([key, entry]) => key === objectKey(entry) && (it.cluster === clusterName || listed.has(key)),
        ),
      )
      .catch((error: unknown) => {
        // The tenant can put anything there. But an API that does not answer must not pass for an empty copy.
        if (!copy.wasFound) throw error;
      });
    const entries = new Map([...(copied || []), ...((await record.read())?.entries ?? [])]);
    return new Inventory(context, entries, record, copy);
  }

  private constructor(
    private readonly context: Context,
    public readonly entries: Map<string, Entry>,
    private readonly record: StoredRecord,
    private readonly copy: StoredRecord,
  ) {}

  public async save(): Promise<void> {
    const stored = { cluster: this.context.clusterName, entries: [...this.entries] };
    await this.record.write(stored);
    await this.copy
      .write(stored)
      .catch((error: unknown) => this.context.log(`no copy of the record: ${messageOf(error)}`));
  }
}

/** A Secret, since it has digests of Secrets. */
class StoredRecord {
  public wasFound = false;
  private readonly path: string;
  private content?: string;

  constructor(
    private readonly api: KubeApi,
    namespace: string,
    private readonly name: string,
  ) {
    this.path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
  }

  public async read(): Promise<Stored | undefined> {
    const packed = (await this.api.get<DataObject>(this.path))?.data?.[KEY];
    this.wasFound = packed !== undefined;
    this.content = packed && gunzipSync(Buffer.from(packed, "base64"), { maxOutputLength: 2 ** 25 }).toString();
    return this.content ? (JSON.parse(this.content) as Stored) : undefined;
  }

  public async write(stored: Stored): Promise<void> {
    const content = JSON.stringify(stored);
    if (content === this.content) return;
    const data = { [KEY]: gzipSync(content).toString("base64") };
    await this.api.apply(this.path, { apiVersion: "v1", kind: "Secret", metadata: { name: this.name }, data });
    this.content = content;
  }
}
