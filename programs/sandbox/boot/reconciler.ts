import { setTimeout as sleep } from "node:timers/promises";

/**
 * Gives a function that asks for `work` to run. Runs never overlap, requests that arrive during one share the next,
 * and a run that fails is reported and tried again. Nothing runs while nobody asks.
 */
export function reconciler(
  work: () => Promise<void>,
  report: (error: unknown) => void,
  signal?: AbortSignal,
): () => void {
  let wanted = false;
  let running = false;
  const loop = async (): Promise<void> => {
    running = true;
    while (wanted && !signal?.aborted) {
      wanted = false;
      await work().catch((error: unknown) => {
        if (!signal?.aborted) report(error);
        wanted = true;
        return sleep(1000, undefined, { ref: false });
      });
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void loop();
  };
}
