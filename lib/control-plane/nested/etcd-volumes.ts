import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import type { Construct } from "constructs";
import { planCheck } from "../../core/errors";
import { expr } from "../../core/terraform";
import type { KubernetesResource } from "../../kubernetes/resource";
import type { HostNamespace } from "../../workloads/host-namespace";
import { claimSpec } from "../../workloads/replicated";

const MEMBERS_LABEL = "virtual-clusters/etcd-members";

/**
 * The members' claims. Terraform makes them, since a StatefulSet cannot grow its own. It would replace a claim to
 * shrink it or to change its class, so those edits stop the plan for as long as a claim is on the host.
 */
export function etcdVolumes(
  scope: Construct,
  namespace: HostNamespace,
  members: readonly string[],
  storageGiB: number,
): KubernetesResource[] {
  const { storageClass } = namespace.host;
  const count = String(members.length);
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
    planCheck(
      scope,
      every(expr`(try(claim.metadata.labels[${MEMBERS_LABEL}], ${count}) == ${count})`),
      `highAvailability has changed, and etcd cannot change its members in place. Put it back. Or: ${move}`,
    ),
  ];
  if (storageClass !== undefined) {
    const problem = `the host's storageClass is "${storageClass}", and etcd's volume has another. Put it back. Or: ${move}`;
    checks.push(planCheck(scope, every(expr`claim.spec.storageClassName == ${storageClass}`), problem));
  }
  // By name and not by reference, or the plan would put off reading it whenever the namespace changes.
  const existing = new DataKubernetesResources(scope, "existing-volumes", {
    provider: namespace.host.kubernetes,
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    namespace: namespace.name,
    lifecycle: { postcondition: checks },
  });

  return members.map((member) =>
    namespace.add(
      scope,
      `${member}-volume`,
      {
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { name: `data-${member}`, labels: { [MEMBERS_LABEL]: count } },
        spec: claimSpec(namespace, storageGiB),
      },
      // A zonal volume is bound only once its pod is scheduled.
      { waitUntilBound: false, dependsOn: [existing] },
    ),
  );
}
