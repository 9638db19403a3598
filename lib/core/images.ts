import type { IConstruct } from "constructs";
import { type Images, type KubernetesVersion, pinnedImages, releaseOf } from "../contracts/versions";
import { choiceProblem, refuse, requireLiterals } from "./errors";
import { admits, releaseInTag } from "./version-checks";

const KUBERNETES_IMAGES = ["apiServer", "controllerManager", "scheduler", "kubeProxy"] as const;
/** A reference's tag, before any digest. */
const TAG = /^[^@]*:([^:/@]+)(@.*)?$/;

/** Where a cluster's images come from. */
export interface ImageOptions {
  /**
   * A registry, with an optional path, that takes the place of each image's own:
   * `registry.k8s.io/etcd:3.6.16-0` becomes `<mirror>/etcd:3.6.16-0`.
   * @default - each image comes from its project's registry
   */
  readonly mirror?: string;
  /**
   * Whole references for single images. They are used as given, mirror or not. The tags of `apiServer`,
   * `controllerManager`, `scheduler` and `kubeProxy` must begin with a release of the cluster's `kubernetesVersion`.
   * @default - none
   */
  readonly overrides?: Partial<Images>;
}

export function resolveImages(
  scope: IConstruct,
  version: KubernetesVersion,
  { mirror, overrides }: ImageOptions = {},
): Images {
  const pinned = pinnedImages(version);
  requireLiterals(scope, { "images.overrides": overrides });
  refuse(scope, [
    mirror === "" && "images.mirror is empty. Name a registry, or leave it out.",
    mirror?.includes("://") &&
      `images.mirror "${mirror}" has a scheme. Give only a host and a path, as in an image's name.`,
    ...Object.keys(overrides ?? {}).map((key) => choiceProblem("a key of images.overrides", key, Object.keys(pinned))),
  ]);
  const redirect = (image: string): string =>
    mirror === undefined ? image : mirror.replace(/\/$/, "") + image.slice(image.indexOf("/"));
  const chosen = Object.entries(pinned).map(([component, image]) => [
    component,
    overrides?.[component as keyof Images] ?? redirect(image),
  ]);
  return Object.fromEntries(chosen) as Images;
}

/** Upgrades, nodes and restores are all checked by `kubernetesVersion`, so no image may run another version. */
export function overrideProblems(version: KubernetesVersion, { overrides = {} }: ImageOptions): (string | false)[] {
  return KUBERNETES_IMAGES.map((component) => {
    const image = overrides[component];
    if (image === undefined) return false;
    const release = releaseInTag(TAG.exec(image)?.[1] ?? "");
    if (release === undefined) {
      return (
        `images.overrides.${component} has no tag that tells its Kubernetes version at synth. ` +
        `Begin the tag with a literal release, like ":v${releaseOf(version)}". A digest may follow it.`
      );
    }
    return (
      !admits(version, release) &&
      `images.overrides.${component} is Kubernetes ${release}, but the cluster and its nodes run ${version}. ` +
        `Write kubernetesVersion: "${release}" on the cluster, or give an image of ${version}.`
    );
  });
}
