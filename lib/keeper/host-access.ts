/** What the keeper may do in its namespace on the host. */
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import { BACKUP } from "../contracts/backups";
import { IN_SERVICE_CONFIG_MAP, ROLLOUT_CONFIG_MAP } from "../contracts/keeper-settings";
import { CONTROLLER_SECRET } from "../contracts/secrets";
import { rule } from "../kubernetes/rbac";

// Unlike a POST, a server-side apply names its object, so that `create` too can be narrowed to one.
const APPLY = ["get", "create", "patch"];

export const KEEPER_HOST_RULES: readonly IPolicyRule[] = [
  rule("", ["secrets"], APPLY, [CONTROLLER_SECRET]),
  rule("", ["configmaps"], APPLY, [ROLLOUT_CONFIG_MAP]),
  rule("", ["configmaps"], ["get"], [IN_SERVICE_CONFIG_MAP]),
  rule("batch", ["cronjobs"], ["get"], [BACKUP]),
];
