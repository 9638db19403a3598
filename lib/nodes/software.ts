/** The programs that a node downloads where its image lacks them. */
import { Token } from "cdktf";
import { CHECKSUMS, type NodeProgram } from "../core/checksums";
import type { Architecture } from "../core/instance-types";
import { type KubernetesVersion, NODE_SOFTWARE, releaseOf } from "../core/versions";

export type { NodeProgram };

export interface SoftwareOptions {
  /**
   * A URL that takes the place of `https://dl.k8s.io` and `https://github.com`. The paths below it stay the same.
   * @default - each program comes from its project's releases
   */
  readonly mirror?: string;
  /**
   * The SHA-256 of each file that the mirror has in a build of your own.
   * @default - those of the projects' releases
   */
  readonly checksums?: Readonly<Partial<Record<Architecture, Readonly<Partial<Record<NodeProgram, string>>>>>>;
}

export interface SoftwareFile {
  readonly url: string;
  readonly sha256?: string;
}

export function softwareFiles(
  kubernetesVersion: KubernetesVersion,
  architecture: Architecture,
  { mirror, checksums }: SoftwareOptions = {},
): Record<NodeProgram, SoftwareFile> {
  const file = (program: NodeProgram, version: string, origin: string, path: string): SoftwareFile => ({
    url: `${mirror?.replace(/\/$/, "") ?? origin}/${path}`,
    sha256: checksums?.[architecture]?.[program] ?? CHECKSUMS[program][version]?.[architecture],
  });
  const release = releaseOf(kubernetesVersion);
  const kubernetes = (program: "kubelet" | "kubeadm"): SoftwareFile =>
    file(program, release, "https://dl.k8s.io", `release/v${release}/bin/linux/${architecture}/${program}`);
  const github = (program: keyof typeof NODE_SOFTWARE, repository: string, name: string): SoftwareFile => {
    const version = NODE_SOFTWARE[program];
    return file(program, version, "https://github.com", `${repository}/releases/download/v${version}/${name}`);
  };

  const { containerd, cniPlugins } = NODE_SOFTWARE;
  const platform = `linux-${architecture}`;
  return {
    kubelet: kubernetes("kubelet"),
    kubeadm: kubernetes("kubeadm"),
    containerd: github("containerd", "containerd/containerd", `containerd-${containerd}-${platform}.tar.gz`),
    runc: github("runc", "opencontainers/runc", `runc.${architecture}`),
    cniPlugins: github("cniPlugins", "containernetworking/plugins", `cni-plugins-${platform}-v${cniPlugins}.tgz`),
  };
}

export function softwareProblems({ mirror, checksums = {} }: SoftwareOptions = {}): (string | false)[] {
  const unlike = (value: string, pattern: RegExp): boolean => !Token.isUnresolved(value) && !pattern.test(value);
  return [
    mirror !== undefined &&
      unlike(mirror, /^https?:\/\/\S+$/) &&
      `software.mirror "${mirror}" is not a URL. Write it like "https://mirror.example.org/kubernetes".`,
    ...Object.entries(checksums).flatMap(([architecture, programs]) =>
      Object.entries(programs).map(
        ([program, sha256]) =>
          unlike(sha256, /^[0-9a-f]{64}$/) &&
          `software.checksums.${architecture}.${program} is "${sha256}". Give a SHA-256 as 64 lower-case hex digits.`,
      ),
    ),
  ];
}
