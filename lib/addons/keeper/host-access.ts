import { RoleBindingV1 } from "@cdktf/provider-kubernetes/lib/role-binding-v1";
import { RoleV1 } from "@cdktf/provider-kubernetes/lib/role-v1";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { HostNamespace } from "../../host/host-namespace";
import { podLabels } from "../../host/workload";
import { CONTROLLER_SECRET } from "./settings";

/** Lets a service account write the keeper's own objects on the host, and see nothing else there. */
export function hostAccess(scope: Construct, namespace: HostNamespace, account: string): ITerraformDependable[] {
  // Unlike a POST, a server-side apply names its object, so that `create` too can be narrowed to one.
  const verbs = ["get", "create", "patch"];
  const role = new RoleV1(scope, "host-role", {
    ...namespace.place(account),
    rule: [{ apiGroups: [""], resources: ["secrets"], resourceNames: [CONTROLLER_SECRET], verbs }],
  });
  const binding = new RoleBindingV1(scope, "host-binding", {
    ...namespace.place(account),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: role.metadata.name },
    subject: [{ kind: "ServiceAccount", name: account, namespace: namespace.name }],
  });
  // EKS serves on 443, which is open for AWS already. Policies see the port behind the `kubernetes` Service.
  if ("podIdentity" in namespace.host.podAccess) return [binding];
  const policy = namespace.addNetworkPolicy(scope, `${account}-host-api`, {
    podSelector: { matchLabels: podLabels(account) },
    policyTypes: ["Egress"],
    egress: [{ ports: [{ protocol: "TCP", port: "6443" }] }],
  });
  return [binding, policy];
}
