/** What the keeper may do in its namespace on the host, whatever the engine. */
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import { BACKUP } from "../contracts/backups";
import {
  BALANCERS_CONFIG_MAP,
  INVENTORY_SECRET,
  IN_SERVICE_CONFIG_MAP,
  ROLLOUT_CONFIG_MAP,
} from "../contracts/keeper-settings";
import { CONTROLLER_SECRET } from "../contracts/secrets";
import { APPLY, rule } from "../kubernetes/rbac";

export const KEEPER_HOST_RULES: readonly IPolicyRule[] = [
  rule("", ["secrets"], APPLY, [CONTROLLER_SECRET, INVENTORY_SECRET]),
  rule("", ["configmaps"], APPLY, [ROLLOUT_CONFIG_MAP, BALANCERS_CONFIG_MAP]),
  rule("", ["configmaps"], ["get"], [IN_SERVICE_CONFIG_MAP]),
  rule("batch", ["cronjobs"], ["get"], [BACKUP]),
  rule("apps", ["deployments", "statefulsets"], ["list"]),
  rule("", ["pods", "persistentvolumeclaims"], ["list"]),
];
