/** A failure that waiting is unlikely to mend, such as an object that the API refuses. */
export class PermanentError extends Error {}

/** A failure that the cluster's tenant has caused, or alone can mend. `status` shows it, and no deploy waits for it. */
export class ExcusedError extends Error {}

export function messageOf(error: unknown): string {
  // Node reports a name whose addresses all refuse as an AggregateError with no message.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** Does the work for every item, even after one has failed, and then fails with all the reasons. */
export async function forEvery<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  const errors: unknown[] = [];
  for (const item of items) await work(item).catch((error: unknown) => errors.push(error));
  if (errors.length === 0) return;
  const Failure = errors.some((error) => error instanceof PermanentError) ? PermanentError : Error;
  throw new Failure([...new Set(errors.map(messageOf))].join("\n"));
}

/** `forEvery` for steps. */
export function inTurn(...steps: (() => Promise<unknown>)[]): Promise<void> {
  return forEvery(steps, (step) => step());
}
