/** Builders for RBAC objects. */
import type { IPolicyRule, IRoleRef } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type { Manifest } from "./objects";

const API_GROUP = "rbac.authorization.k8s.io";
const apiVersion = `${API_GROUP}/v1` as const;

/** Unlike a POST, a server-side apply names its object, so that `create` too can be narrowed to one. */
export const APPLY = ["get", "create", "patch"];

export type Subject =
  | { readonly kind: "User" | "Group"; readonly name: string }
  | { readonly kind: "ServiceAccount"; readonly name: string; readonly namespace: string };

export function rule(apiGroup: string, resources: string[], verbs: string[], resourceNames?: string[]): IPolicyRule {
  return { apiGroups: [apiGroup], resources, verbs, resourceNames };
}

export function serviceAccount(name: string, namespace = "kube-system"): Manifest {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } };
}

export function accountSubject(name: string, namespace = "kube-system"): Subject {
  return { kind: "ServiceAccount", name, namespace };
}

/** Binds a ClusterRole that exists, in one namespace or in all. */
export function bindClusterRole(name: string, role: string, subjects: Subject[], namespace?: string): Manifest {
  return binding(name, { kind: "ClusterRole", name: role }, subjects, namespace);
}

/** A role of that name and its binding, in one namespace or in all. */
export function permit(name: string, rules: IPolicyRule[], subjects: Subject[], namespace?: string): Manifest[] {
  const kind = namespace ? "Role" : "ClusterRole";
  return [
    { apiVersion, kind, metadata: { name, namespace }, rules },
    binding(name, { kind, name }, subjects, namespace),
  ];
}

function binding(name: string, role: Omit<IRoleRef, "apiGroup">, subjects: Subject[], namespace?: string): Manifest {
  return {
    apiVersion,
    kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata: { name, namespace },
    roleRef: { apiGroup: API_GROUP, ...role },
    subjects: subjects.map((it) => (it.kind === "ServiceAccount" ? it : { apiGroup: API_GROUP, ...it })),
  };
}
