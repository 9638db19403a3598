import { setTimeout as sleep } from "node:timers/promises";

/** A deleted load balancer holds its security group for some minutes. */
const RELEASE_MS = 10 * 60_000;
const STILL_HELD = /^(DependencyViolation|ResourceInUse|VolumeInUse|IncorrectState)/;

/** Something that a cluster's controllers made in AWS. */
export interface Leftover {
  readonly kind: string;
  readonly id: string;
  /** The Service or claim that it was made for. */
  readonly madeFor?: string;
  /** Why it is to stay, if it is. */
  readonly keptBecause?: string;
  /** Fails while something else still holds it. */
  remove(): Promise<unknown>;
}

export function describeLeftover({ kind, id, madeFor }: Omit<Leftover, "remove">): string {
  return `${kind} ${id}${madeFor ? ` (${madeFor})` : ""}`;
}

/** Deletes a leftover, waiting while AWS still holds it. */
export async function removePatiently(leftover: Leftover): Promise<void> {
  const deadline = Date.now() + RELEASE_MS;
  for (let tries = 0; ; tries++) {
    const error = await leftover.remove().then(
      () => undefined,
      (failure: Error) => failure,
    );
    if (!error || /NotFound/.test(error.name)) return;
    if (!STILL_HELD.test(error.name) || Date.now() > deadline) throw error;
    if (tries === 0) console.error(`Waiting for AWS to let go of ${describeLeftover(leftover)}.`);
    await sleep(5000);
  }
}
