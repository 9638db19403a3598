import type { Manifest } from "../../../kubernetes/objects";
import { bindClusterRole, permit, rule } from "../../../kubernetes/rbac";
import { CSR_APPROVER_USER, KUBELET_CLIENT_USER } from "../layout";

const GROUP = "certificates.k8s.io";

/** Lets the API server call kubelets, and lets kubelets get the certificates by which it knows them. */
export const KUBELET_ACCESS: readonly Manifest[] = [
  bindClusterRole("virtual-clusters:kubelet-api", "system:kubelet-api-admin", [
    { kind: "User", name: KUBELET_CLIENT_USER },
  ]),
  ...permit(
    "virtual-clusters:csr-approver",
    [
      rule(GROUP, ["certificatesigningrequests"], ["get", "list", "watch"]),
      rule(GROUP, ["certificatesigningrequests/approval"], ["update"]),
      rule(GROUP, ["signers"], ["approve"], ["kubernetes.io/kubelet-serving"]),
    ],
    [{ kind: "User", name: CSR_APPROVER_USER }],
  ),
];
