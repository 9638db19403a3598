/** The way from a pod to the host's own API. */
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { INetworkPolicyPort } from "kubernetes-models/networking.k8s.io/v1";
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import { tcpPorts } from "../kubernetes/network-policy";
import { accountSubject } from "../kubernetes/rbac";
import type { HostNamespace } from "./host-namespace";
import { podLabels } from "./workload";

/** Network policies see the port behind the host's `kubernetes` Service: 443 on EKS, and 6443 on most others. */
const HOST_API_PORTS = [443, 6443];

/** An egress rule for the host's API, which has no address that we could name, and for more TCP ports anywhere. */
export function hostApiEgress(morePorts: readonly number[] = []): { ports: INetworkPolicyPort[] } {
  return { ports: tcpPorts(...HOST_API_PORTS, ...morePorts) };
}

/** Gives a service account rights in its own namespace on the host. */
export function permitOnHost(
  scope: Construct,
  namespace: HostNamespace,
  account: string,
  rules: readonly IPolicyRule[],
): ITerraformDependable {
  const apiGroup = "rbac.authorization.k8s.io";
  const named = { apiVersion: `${apiGroup}/v1`, metadata: { name: account } } as const;
  const role = namespace.add(scope, "host-role", { ...named, kind: "Role", rules: [...rules] });
  return namespace.add(scope, "host-binding", {
    ...named,
    kind: "RoleBinding",
    roleRef: { apiGroup, kind: "Role", name: role.nameReference },
    subjects: [accountSubject(account, namespace.name)],
  });
}

/** Lets the pods of a workload made with `aws` and `hostToken` call the host's API, within their namespace. */
export function hostAccess(
  scope: Construct,
  namespace: HostNamespace,
  account: string,
  rules: readonly IPolicyRule[],
): ITerraformDependable[] {
  const binding = permitOnHost(scope, namespace, account, rules);
  // EKS serves on 443, which is open for AWS already.
  if ("podIdentity" in namespace.host.podAccess) return [binding];
  const policy = namespace.addNetworkPolicy(scope, `${account}-host-api`, {
    podSelector: { matchLabels: podLabels(account) },
    policyTypes: ["Egress"],
    egress: [{ ports: tcpPorts(6443) }],
  });
  return [binding, policy];
}
