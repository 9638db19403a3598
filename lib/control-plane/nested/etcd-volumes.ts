import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { type ITerraformDependable, TerraformElement } from "cdktf";
import type { Construct } from "constructs";
import { planCheck } from "../../core/errors";
import { expr } from "../../core/terraform";
import type { HostNamespace } from "../../workloads/host-namespace";

/**
 * The StatefulSet makes the members' claims, and the keeper grows and replaces them. Neither can shrink one or change
 * its class, so those edits stop the plan for as long as a claim is on the host.
 */
export function guardEtcdVolumes(
  scope: Construct,
  namespace: HostNamespace,
  members: readonly string[],
  storageGiB: number,
): ITerraformDependable {
  for (const member of members) new ForgottenClaim(scope, `${member}-volume`);
  const { storageClass } = namespace.host;
  const every = (holds: string): string => expr`alltrue([for claim in self.objects : ${holds}])`;
  // The API writes 1024Gi as 1Ti. A size in any other unit was set by hand, and counts as larger.
  const size = expr`claim.spec.resources.requests.storage`;
  const gibibytes = expr`try(tonumber(trimsuffix(${size}, "Gi")), tonumber(trimsuffix(${size}, "Ti")) * 1024, 1025)`;
  const move = "Back the cluster up, delete etcd and restore it, as docs/backups.md shows.";
  const checks = [
    planCheck(
      scope,
      every(expr`${gibibytes} <= ${storageGiB}`),
      `storageGiB is ${storageGiB}, which is less than etcd's volume has, and a volume cannot shrink. Put it back.`,
    ),
  ];
  if (storageClass !== undefined) {
    const problem = `the host's storageClass is "${storageClass}", and etcd's volume has another. Put it back. Or: ${move}`;
    checks.push(planCheck(scope, every(expr`claim.spec.storageClassName == ${storageClass}`), problem));
  }
  // By name and not by reference, or the plan would put off reading it whenever the namespace changes.
  return new DataKubernetesResources(scope, "existing-volumes", {
    provider: namespace.host.kubernetes,
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    namespace: namespace.name,
    lifecycle: { postcondition: checks },
  });
}

/** State of version 1 holds each claim. This takes it out of the state, and leaves it on the host. */
class ForgottenClaim extends TerraformElement {
  public override toTerraform(): object {
    const from = `kubernetes_persistent_volume_claim_v1.${this.friendlyUniqueId}`;
    return { removed: [{ from, lifecycle: { destroy: false } }] };
  }
}
