/** The chart's own names, and the places in its values that several parts read. The release has the cluster's name. */

export const POD_PORT = 8443;

/** Where vCluster looks for its key to the Platform, unless the values name another Secret. */
export const KEY_SECRET = "vcluster-platform-api-key";

export const K8S = "controlPlane.distro.k8s";
/** Either one chooses the release of Kubernetes. */
export const VERSION_PATHS = [`${K8S}.version`, `${K8S}.image.tag`];
export const REPLICAS = "controlPlane.statefulSet.highAvailability.replicas";
export const DISRUPTION_BUDGET = "controlPlane.advanced.podDisruptionBudget";

/** Lists in which the user's items follow ours, where Helm would keep only one side's. */
export const LISTS = {
  names: "controlPlane.proxy.extraSANs",
  initContainers: "controlPlane.statefulSet.initContainers",
  volumes: "controlPlane.statefulSet.persistence.addVolumes",
  flags: `${K8S}.apiServer.extraArgs`,
  providers: "privateNodes.autoNodes",
};

/** A value that follows from the cluster, with what to do instead of setting it. `undefined` is left to the user. */
export type Fixed = readonly [path: string, value: unknown, instead: string];

export function podLabels(release: string): Record<string, string> {
  return { app: "vcluster", release };
}
