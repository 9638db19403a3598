import type { Architecture } from "../contracts/checksums";
import { API_PORT } from "../contracts/ports";
import { KUBERNETES_RELEASES, type KubernetesVersion, minorOf } from "../contracts/versions";
import { forwarderArguments } from "./forwarder";
import type { JoinContract } from "./join-contract";
import type { NodeOptions } from "./node-options";
import { type SoftwareOptions, softwareFiles } from "./software";

const DEFAULT_JOIN_TIMEOUT_SECONDS = 900;

/** The values that `files/join.sh` reads. They hold no secret. */
export function nodeSettings(
  contract: JoinContract,
  options: NodeOptions,
  architectures: readonly Architecture[],
): Record<string, unknown> {
  const { kubernetesVersion = contract.kubernetesVersion, labels = {}, software = {} } = options;
  return {
    server: `https://${contract.hostname}:${API_PORT}`,
    forwards: forwarderArguments(contract.hostname, contract.forwards),
    kubernetesVersion,
    containerdVersion: software.containerdVersion,
    oldestContainerd: KUBERNETES_RELEASES[minorOf(kubernetesVersion)].oldestContainerd,
    runcVersion: software.runcVersion,
    pauseImage: contract.pauseImage,
    software: Object.fromEntries(architectures.map((it) => [it, downloads(kubernetesVersion, it, software)])),
    kubelet: options.kubelet ?? {},
    kubeletFlags: options.kubeletFlags ?? {},
    labels,
    taints: options.taints ?? [],
    preInstallCommands: options.preInstallCommands,
    preJoinCommands: options.preJoinCommands,
    postJoinCommands: options.postJoinCommands,
    joinTimeoutSeconds: options.joinTimeoutSeconds ?? DEFAULT_JOIN_TIMEOUT_SECONDS,
  };
}

/** A file from a mirror that has no checksum is left out, and a node that needs it says so. */
function downloads(version: KubernetesVersion, architecture: Architecture, options: SoftwareOptions): object {
  return Object.fromEntries(
    Object.entries(softwareFiles(version, architecture, options)).flatMap(
      ([program, { url, sha256, checksumUrl }]): [string, object][] => {
        if (sha256 !== undefined) return [[program, { url, sha256 }]];
        return options.mirror === undefined ? [[program, { url, checksumUrl }]] : [];
      },
    ),
  );
}
