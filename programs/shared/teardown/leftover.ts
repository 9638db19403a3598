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
