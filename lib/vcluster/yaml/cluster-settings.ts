/** The values that stand for properties of the cluster, whatever its engine. */
import { DEFAULT_KUBERNETES_VERSION, releaseOf } from "../../contracts/versions";
import { type Problem, type Values, problemIf, valueAt } from "../../core/value-path";
import { KNOWN_MINORS, isKubernetesVersion, releaseInTag } from "../../core/version-checks";
import { VERSION_PATHS } from "../engine/layout";
import type { SettingsReader } from "./settings-reader";

const SAME_AS = [
  ["networking.podCIDR", "podCidr"],
  ["networking.serviceCIDR", "serviceCidr"],
  ["serviceCIDR", "serviceCidr"],
  ["networking.advanced.clusterDomain", "dns.clusterDomain"],
] as const;

const PRIVATE_NODES = "privateNodes.enabled";

/** vCluster's default is shared nodes, which no engine here has. */
export function sharedNodesProblems(values: Values): Problem[] {
  const enabled = valueAt(values, PRIVATE_NODES);
  return problemIf(
    !enabled,
    PRIVATE_NODES,
    `is ${enabled ?? "missing"}, so the file asks for shared nodes: pods that run on the host's own nodes. A cluster ` +
      "here has a VPC and nodes of its own. For that, write enabled: true under privateNodes, and add pools in " +
      "privateNodes.autoNodes or with addNodePool. For shared nodes, install vCluster's chart yourself.",
  );
}

export function readClusterSettings(reader: SettingsReader): void {
  reader.take(PRIVATE_NODES);
  for (const [path, property] of SAME_AS) reader.set(property, reader.take(path), path);

  const flannel = "deploy.cni.flannel.enabled";
  const hasFlannel = reader.take<boolean>(flannel);
  if (hasFlannel !== undefined) reader.set("cni", hasFlannel ? "flannel" : "none", flannel);

  // These stay in the values too, for the tag of a special build and for vCluster's own controller.
  const embedded = "controlPlane.advanced.cloudControllerManager.enabled";
  if (valueAt(reader.values, embedded) === true) reader.set("cloudController", false, embedded);
  for (const path of VERSION_PATHS) {
    const version = valueAt(reader.values, path) as string | undefined;
    if (!version) continue;
    const release = version.startsWith("v") ? releaseInTag(version) : undefined;
    const advice = `Write a release of one of ${KNOWN_MINORS}, like "v${releaseOf(DEFAULT_KUBERNETES_VERSION)}".`;
    if (isKubernetesVersion(release)) reader.set("kubernetesVersion", release, path);
    else reader.refuse(path, `is "${version}". ${advice}`);
  }
}
