import type { IConstruct } from "constructs";
import { type Images, type KubernetesVersion, pinnedImages, releaseOf } from "../contracts/versions";
import { refuse } from "./errors";
import { formatPath } from "./value-path";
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
   * A mirror for each registry, as an ECR pull-through cache has a prefix for each. It goes before `mirror`.
   * The images that vCluster's chart chooses follow only `mirror`.
   * @default - `mirror` stands for all three
   */
  readonly mirrors?: Readonly<Partial<Record<"registry.k8s.io" | "ghcr.io" | "public.ecr.aws", string>>>;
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
  { mirror, mirrors = {}, overrides }: ImageOptions = {},
): Images {
  const pinned = pinnedImages(version);
  refuse(scope, [
    mirrorProblem("images.mirror", mirror),
    ...Object.entries(mirrors).map(([registry, it]) => mirrorProblem(formatPath(["images", "mirrors", registry]), it)),
  ]);
  const redirect = (image: string): string => {
    const registry = image.slice(0, image.indexOf("/"));
    const place = mirrors[registry as keyof typeof mirrors] ?? mirror ?? registry;
    return place.replace(/\/$/, "") + image.slice(registry.length);
  };
  const chosen = Object.entries(pinned).map(([component, image]) => [
    component,
    overrides?.[component as keyof Images] ?? redirect(image),
  ]);
  return Object.fromEntries(chosen) as Images;
}

function mirrorProblem(name: string, mirror: string | undefined): string | false {
  if (mirror === "") return `${name} is empty. Name a registry, or leave it out.`;
  return (
    mirror?.includes("://") === true &&
    `${name} "${mirror}" has a scheme. Give only a host and a path, as in an image's name.`
  );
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
