import { RoleBindingV1 } from "@cdktf/provider-kubernetes/lib/role-binding-v1";
import { RoleV1, type RoleV1Rule } from "@cdktf/provider-kubernetes/lib/role-v1";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { HostNamespace } from "./host-namespace";

/** Gives a service account rights in its own namespace on the host. */
export function permitOnHost(
  scope: Construct,
  namespace: HostNamespace,
  account: string,
  rule: RoleV1Rule[],
): ITerraformDependable {
  const role = new RoleV1(scope, "host-role", { ...namespace.place(account), rule });
  return new RoleBindingV1(scope, "host-binding", {
    ...namespace.place(account),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: role.metadata.name },
    subject: [{ kind: "ServiceAccount", name: account, namespace: namespace.name }],
  });
}
