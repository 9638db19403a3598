import type { Manifest } from "../../../kubernetes/objects";
import { bindClusterRole } from "../../../kubernetes/rbac";
import { KUBELET_CLIENT_USER } from "../layout";

/** Lets the API server call kubelets. */
export const KUBELET_ACCESS: Manifest = bindClusterRole("virtual-clusters:kubelet-api", "system:kubelet-api-admin", [
  { kind: "User", name: KUBELET_CLIENT_USER },
]);
