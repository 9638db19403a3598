import { gunzipSync, gzipSync } from "node:zlib";
import type { ObjectReference } from "../../addons/keeper/settings";
import type { DataObject, KubeApi } from "../kube-api";

const NAME = "virtual-clusters-applied";
/** A Secret, since it has digests of Secrets. */
const PATH = `/api/v1/namespaces/kube-system/secrets/${NAME}`;

export interface Entry extends ObjectReference {
  /** Whether it was there before the keeper first applied it. Such an object is never deleted. */
  readonly adopted: boolean;
  /** Of the content last applied with success. */
  digest?: string;
}

/** The record of what the keeper has applied, by `objectKey`. It lives in the cluster, and so in its backups. */
export class Inventory {
  public static async load(api: KubeApi): Promise<Inventory> {
    const stored = (await api.get<DataObject>(PATH))?.data?.["v1.json.gz"];
    return new Inventory(api, stored ? gunzipSync(Buffer.from(stored, "base64")).toString() : "[]");
  }

  public readonly entries: Map<string, Entry>;

  private constructor(
    private readonly api: KubeApi,
    private saved: string,
  ) {
    this.entries = new Map(JSON.parse(saved) as [string, Entry][]);
  }

  public async save(): Promise<void> {
    const content = JSON.stringify([...this.entries]);
    if (content === this.saved) return;
    const data = { "v1.json.gz": gzipSync(content).toString("base64") };
    await this.api.apply(PATH, { apiVersion: "v1", kind: "Secret", metadata: { name: NAME }, data });
    this.saved = content;
  }
}
