/** The values that stand for properties of the cluster, whatever its engine. */
import { VERSION_PATHS } from "../control-plane/vcluster/layout";
import { valueAt } from "../core/value-path";
import { KNOWN_MINORS, isKubernetesVersion, releaseInTag } from "../core/version-checks";
import { DEFAULT_KUBERNETES_VERSION, releaseOf } from "../core/versions";
import type { Reading } from "./reading";

const SAME_AS = [
  ["networking.podCIDR", "podCidr"],
  ["networking.serviceCIDR", "serviceCidr"],
  ["serviceCIDR", "serviceCidr"],
  ["networking.advanced.clusterDomain", "dns.clusterDomain"],
] as const;

export function readClusterSettings(reading: Reading): void {
  reading.refuse(
    "privateNodes.enabled",
    reading.take("privateNodes.enabled") === false &&
      "is false, and a cluster here has only nodes of its own. Write true.",
  );
  for (const [path, property] of SAME_AS) reading.set(property, reading.take(path), path);

  const flannel = "deploy.cni.flannel.enabled";
  const hasFlannel = reading.take<boolean>(flannel);
  if (hasFlannel !== undefined) reading.set("cni", hasFlannel ? "flannel" : "none", flannel);

  // These stay in the values too, for the tag of a special build and for vCluster's own controller.
  const embedded = "controlPlane.advanced.cloudControllerManager.enabled";
  if (valueAt(reading.values, embedded) === true) reading.set("cloudController", false, embedded);
  for (const path of VERSION_PATHS) {
    const version = valueAt(reading.values, path) as string | undefined;
    if (!version) continue;
    const release = version.startsWith("v") ? releaseInTag(version) : undefined;
    const advice = `Write a release of one of ${KNOWN_MINORS}, like "v${releaseOf(DEFAULT_KUBERNETES_VERSION)}".`;
    if (isKubernetesVersion(release)) reading.set("kubernetesVersion", release, path);
    else reading.refuse(path, `is "${version}". ${advice}`);
  }
}
