import { type KubernetesObject, apiGroup } from "../../../lib/contracts/objects";
import { type KubeApi, hasStatus, secretData } from "../../shared/kube-api";
import { objectPath } from "./discovery";

/** Kinds with fields that cannot change, and with no data or running service to lose. */
const REPLACEABLE = new Set([
  "batch/Job",
  "rbac.authorization.k8s.io/ClusterRoleBinding",
  "rbac.authorization.k8s.io/RoleBinding",
  "scheduling.k8s.io/PriorityClass",
  "storage.k8s.io/CSIDriver",
  "storage.k8s.io/StorageClass",
]);

export function isSecret({ apiVersion, kind }: KubernetesObject): boolean {
  return apiVersion === "v1" && kind === "Secret";
}

export async function applyOrReplace(api: KubeApi, collection: string, object: KubernetesObject): Promise<void> {
  const path = objectPath(collection, object);
  try {
    await api.apply(path, isSecret(object) ? withTrackedData(object) : object);
  } catch (error) {
    if (!hasStatus(error, 422) || !REPLACEABLE.has(`${apiGroup(object)}/${object.kind}`)) throw error;
    // The API validates before it looks for the name. So a conflict here means that only the change is refused.
    const trial = await api.create(`${collection}?dryRun=All`, object).catch((refusal: unknown) => refusal);
    if (!hasStatus(trial, 409)) throw error;
    await api.delete(path);
    await api.apply(path, object);
  }
}

/** Server-side apply does not track `stringData`, so a key removed from it would stay in the Secret. */
function withTrackedData(secret: KubernetesObject): object {
  const texts: Record<string, string> = {};
  // A list or a map has no text, so it is left for the API to refuse.
  const stringData: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(secret.stringData ?? {})) {
    if (value && typeof value === "object") stringData[key] = value;
    else texts[key] = String(value ?? "");
  }
  const rest = Object.keys(stringData).length > 0 ? stringData : undefined;
  return { ...secret, stringData: rest, data: { ...(secret.data as object), ...secretData(texts) } };
}
