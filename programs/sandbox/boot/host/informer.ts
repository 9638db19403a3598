import type { KubeClient, KubeObject } from "../../host/client";

/** The objects of a collection, kept up to date. */
export function informer<T extends KubeObject>(
  client: KubeClient,
  path: string,
  signal: AbortSignal,
  onChange: () => void,
): () => T[] {
  const objects = new Map<string, T>();
  client.watch<T>(path, signal, (object, deleted) => {
    const key = `${object.metadata.namespace}/${object.metadata.name}`;
    if (deleted) objects.delete(key);
    else objects.set(key, object);
    onChange();
  });
  return () => [...objects.values()];
}
