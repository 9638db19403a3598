import { forEvery } from "../../../../shared/failures";
import { hasStatus } from "../../../../shared/kube-api";
import type { KubeClient, KubeObject } from "../../../host/client";
import { reconciler } from "../../reconciler";
import { logError } from "../program";

/** Runs `work` on each object of a collection after any change. It gives a function that asks for one more round. */
export function forEachWatched<T extends KubeObject>(
  api: KubeClient,
  path: string,
  work: (object: T) => Promise<void>,
): () => void {
  const round = reconciler(() => forEvery(objects(), work), logError);
  const objects = api.watch<T>(path, new AbortController().signal, round);
  return round;
}

/** Lets one status pass, such as the 409 of what an earlier round made. */
export function unless(status: number): (error: unknown) => void {
  return (error) => {
    if (!hasStatus(error, status)) throw error;
  };
}
