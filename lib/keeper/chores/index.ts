import type { ChoreName, ChoreSettings } from "../../addons/keeper/settings";
import type { Chore } from "../chore";

/** A chore's code, and the AWS client that it needs, are loaded only where it is on. */
export const CHORES: { readonly [Name in ChoreName]: () => Promise<Chore<ChoreSettings[Name]>> } = {
  objects: async () => (await import("./objects.js")).objects,
  joinSecrets: async () => (await import("./join-secrets.js")).joinSecrets,
  kubeconfigs: async () => (await import("./kubeconfigs.js")).kubeconfigs,
  controllerAccess: async () => (await import("./controller-access.js")).controllerAccess,
};
