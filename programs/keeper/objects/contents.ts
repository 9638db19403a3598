/** What deleting a Namespace or a CRD would take with it. */
import type { ObjectReference } from "../../../lib/contracts/objects";
import { type KubeApi, type LiveObject, hasStatus } from "../../shared/kube-api";

export const HOLDERS = ["CustomResourceDefinition", "Namespace"];
/** What Kubernetes puts in every namespace, or makes of other objects. */
const ROUTINE = /^(events|endpoints)\/|^serviceaccounts\/default$|^configmaps\/kube-root-ca\.crt$/;

export interface Live extends LiveObject {
  readonly spec?: {
    readonly group?: string;
    readonly names?: { readonly kind: string; readonly plural: string };
    readonly versions?: readonly { readonly name: string; readonly served: boolean }[];
  };
}

/** Names one object in it that is not going anyway, if there is one. */
export async function firstContent(api: KubeApi, { kind }: ObjectReference, live: Live): Promise<string | undefined> {
  if (!HOLDERS.includes(kind)) return undefined;
  const collections = kind === "Namespace" ? await collectionsIn(api, live.metadata.name) : collectionsOf(live);
  for (const collection of collections) {
    const resource = collection.split("/").at(-1);
    const page = await api.get<{ items: LiveObject[]; metadata: { continue?: string } }>(`${collection}?limit=200`);
    // In a namespace, what has an owner stands or falls with that owner.
    const names = (page?.items ?? [])
      .filter(({ metadata }) => !metadata.deletionTimestamp && !(kind === "Namespace" && metadata.ownerReferences))
      .map(({ metadata }) => `${resource}/${metadata.name}`);
    const content = [...names, ...(page?.metadata.continue ? [`${resource}/…`] : [])].find((it) => !ROUTINE.test(it));
    if (content) return content;
  }
  return undefined;
}

function collectionsOf({ spec }: Live): string[] {
  const version = spec?.versions?.find(({ served }) => served);
  return version ? [`/apis/${spec?.group}/${version.name}/${spec?.names?.plural}`] : [];
}

async function collectionsIn(api: KubeApi, namespace: string): Promise<string[]> {
  const { groups } = await api.send<{ groups: { preferredVersion: { groupVersion: string } }[] }>("GET", "/apis");
  const roots = ["/api/v1", ...groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`)];
  const found = roots.map(async (root) => {
    const list = await api.get<{ resources: { name: string; namespaced: boolean; verbs: string[] }[] }>(root).catch(
      // Kubernetes deletes nothing of an aggregated API that is down, either.
      (error: unknown) => (hasStatus(error, 503) ? undefined : Promise.reject(error)),
    );
    return (list?.resources ?? [])
      .filter(({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("delete"))
      .map(({ name }) => `${root}/namespaces/${namespace}/${name}`);
  });
  return (await Promise.all(found)).flat();
}
