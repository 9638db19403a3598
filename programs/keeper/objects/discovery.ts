import { type ObjectReference, apiGroup, namespaceOf } from "../../../lib/contracts/objects";
import type { KubeApi } from "../../shared/kube-api";

interface Resource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** Where the API keeps each kind. It remembers only what it has found, since a CRD may be about to be served. */
export class Discovery {
  private readonly resources = new Map<string, readonly Resource[]>();

  constructor(private readonly api: KubeApi) {}

  /** The path of an object's collection, or `undefined` if its kind is not served in its version. */
  public async collection(object: ObjectReference): Promise<string | undefined> {
    const root = `/${apiGroup(object) ? "apis" : "api"}/${object.apiVersion}`;
    const find = (): Resource | undefined =>
      this.resources.get(root)?.find(({ kind, name }) => kind === object.kind && !name.includes("/"));
    if (!find()) this.resources.set(root, (await this.api.get<{ resources: Resource[] }>(root))?.resources ?? []);
    const resource = find();
    const namespace = encodeURIComponent(namespaceOf(object));
    return resource && `${root}${resource.namespaced ? `/namespaces/${namespace}` : ""}/${resource.name}`;
  }

  /** `collection`, in any version that is served: the one that an object was applied in may be gone. */
  public async anyCollection(object: ObjectReference): Promise<string | undefined> {
    const group = apiGroup(object);
    const known = await this.collection(object);
    if (known || !group) return known;
    const served = await this.api.get<{ versions: { groupVersion: string }[] }>(`/apis/${group}`);
    for (const { groupVersion } of served?.versions ?? []) {
      const collection = await this.collection({ ...object, apiVersion: groupVersion });
      if (collection) return collection;
    }
    return undefined;
  }
}

export function objectPath(collection: string, { metadata }: ObjectReference): string {
  return `${collection}/${encodeURIComponent(metadata.name)}`;
}
