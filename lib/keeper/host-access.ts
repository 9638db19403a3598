import type { RoleV1Rule } from "@cdktf/provider-kubernetes/lib/role-v1";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { IN_SERVICE_CONFIG_MAP, ROLLOUT_CONFIG_MAP } from "../contracts/keeper-settings";
import { CONTROLLER_SECRET } from "../contracts/secrets";
import { type PolicyRule, rule } from "../kubernetes/rbac";
import type { HostNamespace } from "../workloads/host-namespace";
import { permitOnHost } from "../workloads/host-rbac";
import { podLabels } from "../workloads/workload";

// Unlike a POST, a server-side apply names its object, so that `create` too can be narrowed to one.
const APPLY = ["get", "create", "patch"];

export const KEEPER_HOST_RULES: readonly PolicyRule[] = [
  rule("", ["secrets"], APPLY, [CONTROLLER_SECRET]),
  rule("", ["configmaps"], APPLY, [ROLLOUT_CONFIG_MAP]),
  rule("", ["configmaps"], ["get"], [IN_SERVICE_CONFIG_MAP]),
  rule("batch", ["cronjobs"], ["get"], ["backup"]),
];

/** Lets the pods of a workload made with `aws` and `hostToken` call the host's API, within their namespace. */
export function hostAccess(
  scope: Construct,
  namespace: HostNamespace,
  account: string,
  rules: readonly PolicyRule[],
): ITerraformDependable[] {
  const binding = permitOnHost(scope, namespace, account, rules as RoleV1Rule[]);
  // EKS serves on 443, which is open for AWS already. Policies see the port behind the `kubernetes` Service.
  if ("podIdentity" in namespace.host.podAccess) return [binding];
  const policy = namespace.addNetworkPolicy(scope, `${account}-host-api`, {
    podSelector: { matchLabels: podLabels(account) },
    policyTypes: ["Egress"],
    egress: [{ ports: [{ protocol: "TCP", port: "6443" }] }],
  });
  return [binding, policy];
}
