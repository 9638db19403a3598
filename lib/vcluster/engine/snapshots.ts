import type { Construct } from "constructs";
import type { VClusterSnapshotSettings } from "../../contracts/backups";
import type { Snapshots } from "../../control-plane/snapshots";
import { ConfigError } from "../../core/errors";
import { rule } from "../../kubernetes/rbac";
import { hostApiEgress } from "../../workloads/host-api";
import type { HostNamespace } from "../../workloads/host-namespace";

/** Backups as vCluster's own snapshots: its controller writes them on request, and its command restores them. */
export function vclusterSnapshots(scope: Construct, namespace: HostNamespace, release: string): Snapshots {
  // `vcluster restore` starts a pod with this label, which reads S3 and the host's API.
  namespace.addNetworkPolicy(scope, "vcluster-restore", {
    podSelector: { matchLabels: { app: "vcluster-snapshot" } },
    policyTypes: ["Egress"],
    egress: [hostApiEgress()],
  });
  const settings: VClusterSnapshotSettings = { release };
  return {
    command: "vcluster-snapshots",
    settings,
    extension: ".tar.gz",
    hostRules: [rule("", ["secrets"], ["create"]), rule("", ["configmaps"], ["create", "get"])],
    readsStagedCopy: false,
    firstStart: () => {
      throw new ConfigError(
        scope.node.scope ?? scope,
        "restoreFrom is given, but this engine restores only into a running cluster. Deploy without it, then run `virtual-clusters restore`.",
      );
    },
    restoreCommand: ["vcluster", "restore", "--driver", "helm", "--namespace", namespace.name, release],
  };
}
