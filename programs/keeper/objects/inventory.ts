import { gunzipSync, gzipSync } from "node:zlib";
import { type ObjectReference, objectKey } from "../../../lib/contracts/objects";
import type { DataObject, KubeApi } from "../../shared/kube-api";

const NAME = "virtual-clusters-applied";
/** A Secret, since it has digests of Secrets. */
const PATH = `/api/v1/namespaces/kube-system/secrets/${NAME}`;
const KEY = "v1.json.gz";

interface Stored {
  readonly cluster: string;
  readonly entries: [string, Entry][];
}

export interface Entry extends ObjectReference {
  /** Whether it was there before the keeper first applied it. Such an object is never deleted. */
  readonly adopted: boolean;
  /** Of the content last applied with success. */
  digest?: string;
}

/** The record of what the keeper has applied, by `objectKey`. It lives in the cluster, and so in its backups. */
export class Inventory {
  /**
   * A record that came with another cluster's backup keeps only what this one lists too. Pruning the rest would
   * delete what has just been restored.
   */
  public static async load(api: KubeApi, clusterName: string, wanted: readonly ObjectReference[]): Promise<Inventory> {
    const stored = (await api.get<DataObject>(PATH))?.data?.[KEY];
    const saved = stored && gunzipSync(Buffer.from(stored, "base64")).toString();
    const { cluster, entries } = saved ? (JSON.parse(saved) as Stored) : { cluster: clusterName, entries: [] };
    const listed = new Set(wanted.map(objectKey));
    const own = entries.filter(([key]) => cluster === clusterName || listed.has(key));
    return new Inventory(api, clusterName, new Map(own), saved);
  }

  private constructor(
    private readonly api: KubeApi,
    private readonly cluster: string,
    public readonly entries: Map<string, Entry>,
    private saved: string | undefined,
  ) {}

  public async save(): Promise<void> {
    const content = JSON.stringify({ cluster: this.cluster, entries: [...this.entries] } satisfies Stored);
    if (content === this.saved) return;
    const data = { [KEY]: gzipSync(content).toString("base64") };
    await this.api.apply(PATH, { apiVersion: "v1", kind: "Secret", metadata: { name: NAME }, data });
    this.saved = content;
  }
}
