import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import { expr } from "../core/terraform";
import type { Manifest } from "../kubernetes/objects";
import { bindClusterRole } from "../kubernetes/rbac";
import { namespaceProblem } from "./names";
import type { AccessOptions } from "./options";

export function groupBindings(scope: Construct, prefix: string, groups: AccessOptions["groups"] = []): Manifest[] {
  requireLiterals(scope, { "access.groups": groups });
  return groups.flatMap(({ group, role, namespaces }, index) => {
    const place = `access.groups[${index}]`;
    requireLiterals(scope, { [`${place}.namespaces`]: namespaces });
    refuse(scope, [
      !group && `${place}.group is empty. Give a group as your provider names it.`,
      !role && `${place}.role is empty. Give a ClusterRole, like "view".`,
      namespaces?.length === 0 && `${place}.namespaces is empty. Name some, or leave it out for the whole cluster.`,
      ...(namespaces ?? []).map((namespace) => namespaceProblem(`${place}.namespaces`, namespace)),
    ]);
    // A group may have characters that an object's name may not, such as Keycloak's slashes.
    const name = `virtual-clusters:group:${role}:${expr`substr(sha256(${group}), 0, 12)`}`;
    const subjects = [{ kind: "Group", name: prefix + group } as const];
    return (namespaces ?? [undefined]).map((namespace) => bindClusterRole(name, role, subjects, namespace));
  });
}
