/** Checks of what users write as a Kubernetes version, or as the tag of an image that has one. */
import { Annotations } from "cdktf";
import type { IConstruct } from "constructs";
import {
  DEFAULT_KUBERNETES_VERSION,
  KUBERNETES_RELEASES,
  type KubernetesVersion,
  minorOf,
} from "../contracts/versions";

const VERSION = /^(\d+\.\d+)(\.(0|[1-9]\d*))?$/;
/** A release's own tag, or that of a build of it, like `v1.36.4-fips`. */
const TAG = /^v?(\d+\.\d+\.\d+)(?![\d.])/;

export const KNOWN_MINORS = Object.keys(KUBERNETES_RELEASES).join(", ");

export function isKubernetesVersion(value: unknown): value is KubernetesVersion {
  return typeof value === "string" && Object.hasOwn(KUBERNETES_RELEASES, VERSION.exec(value)?.[1] ?? "");
}

export function kubernetesVersionProblem(value: unknown): string | false {
  const { version } = KUBERNETES_RELEASES[DEFAULT_KUBERNETES_VERSION];
  return (
    !isKubernetesVersion(value) &&
    `kubernetesVersion is ${JSON.stringify(value)}. Give one of ${KNOWN_MINORS}, or a patch release of one, ` +
      `as a string like "${DEFAULT_KUBERNETES_VERSION}" or "${version}".`
  );
}

/** 36, for "1.36" and for "1.36.4". */
export function minorNumber(version: KubernetesVersion): number {
  return Number(version.split(".")[1]);
}

/** The x.y.z that an image's tag begins with, if it begins with one. */
export function releaseInTag(tag: string): string | undefined {
  return TAG.exec(tag)?.[1];
}

/** A minor version admits any of its patch releases. A patch release admits only itself. */
export function admits(version: string, release: string): boolean {
  return `${release}.`.startsWith(`${version}.`);
}

export function warnOfEndedSupport(scope: IConstruct, version: KubernetesVersion): void {
  const minor = minorOf(version);
  const { endOfSupport } = KUBERNETES_RELEASES[minor];
  if (new Date().toISOString().slice(0, 10) <= endOfSupport) return;
  Annotations.of(scope).addWarning(
    `Support for Kubernetes ${minor} ended on ${endOfSupport}, so it gets no more security fixes. ` +
      'Move up one minor version at a time. See "Upgrades" in docs/operations.md.',
  );
}
