import { Token } from "cdktf";
import type { Images } from "../../contracts/versions";
import type { ControlPlaneSettings } from "../../control-plane/types";
import type { Fixed } from "./layout";

/** The chart's value for each image that a cluster can override. */
const VALUES: Partial<Record<keyof Images, string>> = {
  kubeProxy: "deploy.kubeProxy.image",
  flannel: "deploy.cni.flannel.image",
  flannelCniPlugin: "deploy.cni.flannel.initImage",
  konnectivityAgent: "controlPlane.advanced.konnectivity.agent.image",
  pause: "privateNodes.joinNode.containerd.pauseImage",
};
/** Programs that are part of vCluster's own images, or that it does without. */
const BUILT_IN = ["apiServer", "controllerManager", "scheduler", "etcd", "konnectivityServer"] as const;

/** vCluster keeps its own choice of each image that the user did not ask for. */
export function imageValues(settings: ControlPlaneSettings): Fixed[] {
  const { overrides = {} } = settings.imageOptions;
  const mirror = mirrorOf(settings);
  const coreDns = coreDnsImage(settings);
  const instead = "Set images on the cluster";
  return [
    ["controlPlane.advanced.defaultImageRegistry", mirror, instead],
    // The chart puts its default registry before this one.
    ["controlPlane.coredns.deployment.image", mirror ? coreDns?.slice(mirror.length + 1) : coreDns, instead],
    ...Object.entries(VALUES).map(([image, path]): Fixed => [path, overrides[image as keyof Images], instead]),
  ];
}

export function imageProblems(settings: ControlPlaneSettings): (string | false)[] {
  const mirror = mirrorOf(settings);
  const coreDns = coreDnsImage(settings);
  return [
    ...BUILT_IN.map(
      (image) =>
        settings.imageOptions.overrides?.[image] !== undefined &&
        `images.overrides.${image} has no place in vCluster, which brings its own. Set its images in the values.`,
    ),
    settings.imageOptions.mirrors !== undefined &&
      mirror === undefined &&
      "images.mirrors does not reach the images that vCluster's chart chooses, which takes one registry. Give images.mirror too.",
    mirror !== undefined &&
      coreDns?.startsWith(`${mirror}/`) === false &&
      `images.overrides.coreDns is ${Token.isUnresolved(coreDns) ? "a variable" : "outside the mirror"}, ` +
        "and vCluster takes CoreDNS from the mirror. Start it with the mirror's name.",
  ];
}

function mirrorOf({ imageOptions }: ControlPlaneSettings): string | undefined {
  return imageOptions.mirror?.replace(/\/$/, "");
}

export function coreDnsImage({ dns, imageOptions }: ControlPlaneSettings): string | undefined {
  return (dns.given.version ?? imageOptions.overrides?.coreDns) === undefined ? undefined : dns.image;
}
