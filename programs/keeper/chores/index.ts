import type { ChoreName, ChoreSettings } from "../../../lib/contracts/keeper-settings";
import type { Chore } from "../chore";
import { backups } from "./backups";
import { controllerAccess } from "./controller-access";
import { drain } from "./drain";
import { issuer } from "./issuer";
import { joinSecrets } from "./join-secrets";
import { kubeconfigs } from "./kubeconfigs";
import { objects } from "./objects";
import { resume } from "./resume";
import { rollout } from "./rollout";
import { status } from "./status";
import { volumeTags } from "./volume-tags";

export const CHORES: { readonly [Name in ChoreName]: Chore<ChoreSettings[Name]> } = {
  objects,
  joinSecrets,
  kubeconfigs,
  controllerAccess,
  issuer,
  drain,
  volumeTags,
  resume,
  status,
  rollout,
  backups,
};
