/** The tenant's admission rules, which the keeper's own writes must pass too. */
import { ExcusedError, messageOf } from "../shared/failures";
import type { Chore } from "./chore";

const REFUSAL = /failed calling webhook|admission webhook ".*" denied|with binding '.*' denied request/;

export function isAdmissionRefusal(error: unknown): boolean {
  return messageOf(error)
    .split("\n")
    .every((line) => REFUSAL.test(line));
}

/** For a chore that writes to the cluster. What a tenant's rule refuses holds up no deploy. */
export function despiteAdmission<Settings>(chore: Chore<Settings>): Chore<Settings> {
  return (settings, context) => {
    const round = chore(settings, context);
    return () =>
      round().catch((error: unknown) => {
        throw isAdmissionRefusal(error) ? new ExcusedError(messageOf(error)) : error;
      });
  };
}
