/** The programs that a node downloads where its image lacks them, and what each download is verified by. */
import { type Architecture, CHECKSUMS, type NodeProgram } from "../contracts/checksums";
import { type KubernetesVersion, NODE_SOFTWARE, releaseOf } from "../contracts/versions";

export const ARCHITECTURES: readonly Architecture[] = ["amd64", "arm64"];

/** The programs that a node downloads where its image lacks them. */
export interface SoftwareOptions {
  /**
   * A URL that takes the place of `https://dl.k8s.io` and `https://github.com`. The paths below it stay the same.
   * With a mirror, a version that the library has no checksum for needs one in `checksums`.
   * @default - each program comes from its project's releases
   */
  readonly mirror?: string;
  /**
   * The release of containerd that nodes must have, like `"2.3.5"`.
   * @default - the image's if Kubernetes runs on it, or else the pinned one
   */
  readonly containerdVersion?: string;
  /**
   * The release of runc that nodes must have, like `"1.4.4"`.
   * @default - the image's, or else the pinned one
   */
  readonly runcVersion?: string;
  /**
   * The SHA-256 of downloads, by architecture, program and version: `{ amd64: { kubelet: { "1.36.7": "…" } } }`.
   * @default - the library's own for a pinned version, or else those that the release publishes
   */
  readonly checksums?: Readonly<
    Partial<
      Record<
        Architecture,
        Readonly<
          Partial<
            Record<"kubelet" | "kubeadm" | "containerd" | "runc" | "cniPlugins", Readonly<Record<string, string>>>
          >
        >
      >
    >
  >;
}

export interface SoftwareFile {
  readonly version: string;
  readonly url: string;
  /** The user's or the library's, if either has one. */
  readonly sha256?: string;
  /** Where the release publishes its checksum. It is never at the mirror, which would vouch for itself. */
  readonly checksumUrl: string;
}

export function softwareFiles(
  kubernetesVersion: KubernetesVersion,
  architecture: Architecture,
  options: SoftwareOptions = {},
): Record<NodeProgram, SoftwareFile> {
  const { mirror, checksums } = options;
  const { containerdVersion = NODE_SOFTWARE.containerd, runcVersion = NODE_SOFTWARE.runc } = options;
  const file = (program: NodeProgram, version: string, folder: string, name: string, sums: string): SoftwareFile => ({
    version,
    url: `${mirror === undefined ? folder : mirror.replace(/\/$/, "") + new URL(folder).pathname}/${name}`,
    sha256: checksums?.[architecture]?.[program]?.[version] ?? CHECKSUMS[program][version]?.[architecture],
    checksumUrl: `${folder}/${sums}`,
  });
  const release = releaseOf(kubernetesVersion);
  const kubernetes = `https://dl.k8s.io/release/v${release}/bin/linux/${architecture}`;
  const github = (repository: string, version: string): string =>
    `https://github.com/${repository}/releases/download/v${version}`;
  const containerd = `containerd-${containerdVersion}-linux-${architecture}.tar.gz`;
  const plugins = `cni-plugins-linux-${architecture}-v${NODE_SOFTWARE.cniPlugins}.tgz`;
  return {
    kubelet: file("kubelet", release, kubernetes, "kubelet", "kubelet.sha256"),
    kubeadm: file("kubeadm", release, kubernetes, "kubeadm", "kubeadm.sha256"),
    containerd: file(
      "containerd",
      containerdVersion,
      github("containerd/containerd", containerdVersion),
      containerd,
      `${containerd}.sha256sum`,
    ),
    runc: file(
      "runc",
      runcVersion,
      github("opencontainers/runc", runcVersion),
      `runc.${architecture}`,
      "runc.sha256sum",
    ),
    cniPlugins: file(
      "cniPlugins",
      NODE_SOFTWARE.cniPlugins,
      github("containernetworking/plugins", NODE_SOFTWARE.cniPlugins),
      plugins,
      `${plugins}.sha256`,
    ),
  };
}
