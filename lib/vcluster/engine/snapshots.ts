import type { Construct } from "constructs";
import type { INetworkPolicySpec } from "kubernetes-models/networking.k8s.io/v1";
import type { VClusterSnapshotSettings } from "../../contracts/backups";
import type { Snapshots } from "../../control-plane/snapshots";
import { ConfigError } from "../../core/errors";
import { rule } from "../../kubernetes/rbac";
import type { HostNamespace } from "../../workloads/host-namespace";

/** Backups as vCluster's own snapshots: its controller writes them on request, and its command restores them. */
export function vclusterSnapshots(
  scope: Construct,
  namespace: HostNamespace,
  release: string,
  restorePolicy: INetworkPolicySpec,
): Snapshots {
  namespace.addNetworkPolicy(scope, "vcluster-restore", restorePolicy);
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
