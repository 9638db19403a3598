import {
  DELETE_CONTENTS_ANNOTATION,
  KEEP_ANNOTATION,
  type KubernetesObject,
  apiGroup,
  describeObject,
  objectKey,
} from "../../../lib/contracts/objects";
import { forEvery, messageOf } from "../../shared/failures";
import { FIELD_MANAGER, hasStatus } from "../../shared/kube-api";
import type { ChoreContext } from "../chore";
import { HOLDERS, type Live, firstContent } from "./contents";
import { type Discovery, objectPath } from "./discovery";
import type { Entry, Inventory } from "./inventory";

const RBAC = "rbac.authorization.k8s.io";

/** Deletes what the keeper made and is no longer listed, last made first. */
export async function prune(
  { api, log }: ChoreContext,
  discovery: Discovery,
  inventory: Inventory,
  wanted: readonly KubernetesObject[],
  excuse: (error: unknown) => void,
): Promise<void> {
  /** Gives whether the entry can be forgotten. */
  async function remove(entry: Entry): Promise<boolean> {
    const collection = await discovery.anyCollection(entry);
    const path = collection && objectPath(collection, entry);
    const live = path && (await api.get<Live>(path));
    if (!live || live.metadata.annotations?.[KEEP_ANNOTATION] === "true") return true;
    // Ours was never accepted, and someone else has made one of that name since.
    if (!entry.digest && !live.metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER)) return true;
    if (wanted.some((object) => goesWith(object, entry, live))) return false;
    if (entry.adopted) {
      // Applying nothing takes back the fields that we set, unless the object cannot do without them.
      const { apiVersion, kind, metadata } = entry;
      await api.apply(path, { apiVersion, kind, metadata }).catch((error: unknown) => {
        if (!hasStatus(error, 400, 422)) throw error;
      });
      return true;
    }
    const content =
      live.metadata.annotations?.[DELETE_CONTENTS_ANNOTATION] !== "true" && (await firstContent(api, entry, live));
    if (content) {
      log(`left ${describeObject(entry)}, which holds ${content}`);
      return true;
    }
    // A binding that a finalizer holds goes on granting.
    if (apiGroup(entry) === RBAC && live.metadata.finalizers) await api.merge(path, { metadata: { finalizers: null } });
    await api.delete(path);
    log(`deleted ${describeObject(entry)}`);
    return true;
  }

  const keys = new Set(wanted.map(objectKey));
  const unlisted = [...inventory.entries].filter(([key]) => !keys.has(key)).reverse();
  const holdersLast = unlisted.toSorted(([, a], [, b]) => HOLDERS.indexOf(a.kind) - HOLDERS.indexOf(b.kind));
  await forEvery(holdersLast, async ([key, entry]) => {
    const done = await remove(entry).catch((error: unknown) => {
      const failure = new Error(`${describeObject(entry)} cannot be removed: ${messageOf(error)}`);
      if (entry.own === false) throw failure;
      excuse(failure);
    });
    if (done) inventory.entries.delete(key);
  });
}

/** Whether deleting an entry would take an object that is still listed. */
function goesWith(object: KubernetesObject, entry: Entry, { metadata, spec }: Live): boolean {
  const isKind = (group?: string, kind?: string): boolean => apiGroup(object) === group && object.kind === kind;
  if (entry.kind === "Namespace" && object.metadata.namespace === metadata.name) return true;
  if (entry.kind === "CustomResourceDefinition" && isKind(spec?.group, spec?.names?.kind)) return true;
  // The API ignores the namespace of a kind that has none, so two keys can mean one object.
  return !metadata.namespace && isKind(apiGroup(entry), entry.kind) && object.metadata.name === metadata.name;
}
