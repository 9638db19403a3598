import type { IConstruct } from "constructs";
import { choiceProblem, refuse, requireLiterals } from "./errors";
import { type Images, type KubernetesVersion, pinnedImages } from "./versions";

export interface ImageOptions {
  /**
   * A registry, with an optional path, that takes the place of each image's own:
   * `registry.k8s.io/etcd:3.6.16-0` becomes `<mirror>/etcd:3.6.16-0`.
   * @default - each image comes from its project's registry
   */
  readonly mirror?: string;
  /** Whole references for single images. They are used as given, mirror or not. */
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
