import { Token } from "cdktf";
import { type KubernetesVersion, releaseOf } from "../../contracts/versions";
import type { ControlPlaneSettings } from "../../control-plane/types";
import { type Problem, type Values, hasContent, problemIf, valueAt } from "../../core/value-path";
import { admits, releaseInTag } from "../../core/version-checks";
import { apiServerFlags, ownCorefile } from "./cluster-values";
import { coreDnsImage } from "./images";
import { type Fixed, K8S, LISTS, REPLICAS, VERSION_PATHS } from "./layout";

const COREDNS_ON = "controlPlane.coredns.enabled";
const COREDNS_MANIFESTS = "controlPlane.coredns.overwriteManifests";

/** Where the user's values say otherwise than the cluster. */
export function contradictions(settings: ControlPlaneSettings, fixed: readonly Fixed[], given: Values): Problem[] {
  const at = (path: string): unknown => valueAt(given, path);
  const show = (value: unknown): string => (Token.isUnresolved(value) ? "another value" : JSON.stringify(value));
  const differs = ([path, value, instead]: Fixed): Problem[] =>
    problemIf(
      value !== undefined && hasContent(at(path)) && at(path) !== value,
      path,
      `is ${show(at(path))}, but the cluster needs ${show(value)}. ${instead}.`,
    );
  const { kubernetesVersion, serviceCidr } = settings;
  const ownFlags = (path: string, flags: readonly string[]): Problem[] => {
    const names = flags.map((flag) => flag.split("=")[0]);
    return [at(path) ?? []]
      .flat()
      .flatMap((flag, index) =>
        problemIf(
          names.includes(String(flag).split("=")[0]),
          [...path.split("."), index],
          "is a flag that follows from the cluster's own settings. Change those, and remove it.",
        ),
      );
  };
  const shapesDns = (ownCorefile(settings) ?? coreDnsImage(settings)) !== undefined;
  const dropsDns = (path: string, drops: boolean): Problem[] =>
    problemIf(
      shapesDns && drops,
      path,
      "takes vCluster's CoreDNS away, and with it the cluster's dns options and CoreDNS image. Remove it, or those.",
    );
  return [
    ...fixed.flatMap(differs),
    ...differs(["serviceCIDR", serviceCidr, "Set serviceCidr on the cluster"]),
    ...differs(["controlPlane.proxy.bindAddress", "0.0.0.0", "Remove it"]),
    ...VERSION_PATHS.flatMap((path) => tagProblems(path, at(path), kubernetesVersion)),
    ...dropsDns(COREDNS_ON, at(COREDNS_ON) === false),
    ...dropsDns(COREDNS_MANIFESTS, hasContent(at(COREDNS_MANIFESTS))),
    ...ownFlags(LISTS.flags, ["--service-cluster-ip-range", ...apiServerFlags(settings)]),
    ...ownFlags(`${K8S}.controllerManager.extraArgs`, ["--service-cluster-ip-range", "--cluster-cidr"]),
    ...problemIf(
      at("controlPlane.service.spec.type") === "LoadBalancer",
      "controlPlane.service.spec.type",
      "would make a second load balancer. Remove it, and shape the cluster's own with endpoint.",
    ),
    ...["ports", "selector"].flatMap((field) => {
      const path = `controlPlane.service.spec.${field}`;
      return problemIf(
        hasContent(at(path)),
        path,
        "would part the Service from the cluster's own programs. Remove it.",
      );
    }),
    ...problemIf(
      hasContent(at("experimental.virtualClusterKubeConfig")),
      "experimental.virtualClusterKubeConfig",
      "would replace the cluster's authorities. Set certificates on the cluster.",
    ),
    ...problemIf(
      settings.highAvailability && !Token.isUnresolved(at(REPLICAS)) && Number(at(REPLICAS)) < 2,
      REPLICAS,
      "is below 2, but the cluster has highAvailability. Remove one of the two.",
    ),
  ];
}

/** The tag chooses what the control plane runs, and upgrades and nodes go by `kubernetesVersion`. */
function tagProblems(path: string, tag: unknown, version: KubernetesVersion): Problem[] {
  if (!hasContent(tag)) return [];
  const release = typeof tag === "string" && tag.startsWith("v") ? releaseInTag(tag) : undefined;
  const shown = Token.isUnresolved(tag) ? "a value that only Terraform knows" : JSON.stringify(tag);
  return problemIf(
    release === undefined || !admits(version, release),
    path,
    `is ${shown}, but the cluster and its nodes run ${version}. Write a release like "v${releaseOf(version)}", ` +
      `or set kubernetesVersion${release ? ` to "${release}"` : ""} on the cluster.`,
  );
}
