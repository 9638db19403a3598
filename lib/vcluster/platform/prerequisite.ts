/** The vCluster Platform, as its chart installs it on a host. */
import type { ITerraformDependable } from "cdktf";
import { requireOnHost } from "../../host/prerequisites";
import type { IHostCluster } from "../../host/types";

export const PLATFORM_NAMESPACE = "vcluster-platform";
/** The name of its Deployment, Service and service account, and its pods' `app` label. */
export const PLATFORM_NAME = "loft";

/** Stops the plan unless the Platform runs in that namespace. */
export function requirePlatform(host: IHostCluster, namespace: string): ITerraformDependable {
  const id = `platform-in-${namespace}`;
  return (
    (host.node.tryFindChild(id) as ITerraformDependable | undefined) ??
    requireOnHost(host, id, {
      find: { apiVersion: "v1", kind: "Service", namespace, name: PLATFORM_NAME },
      problem:
        `the host has no vCluster Platform in the namespace ${namespace}, and Private Nodes need its licence. ` +
        "Install it, or give platform.accessKey for one that runs elsewhere. " +
        "ControlPlane.nested() needs no licence and no Platform.",
    })
  );
}
