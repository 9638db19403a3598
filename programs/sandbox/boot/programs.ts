import { join } from "node:path";
import { DEFAULT_KUBERNETES_VERSION, type KubernetesVersion, releaseOf } from "../../../lib/contracts/versions";
import { buildModule, kubernetesIn, moduleNames, pinsOf } from "../source/build";
import { PREBUILT_KUBERNETES } from "../tools/catalog";
import { type InstallOptions, installTool, toolPath } from "../tools/install";
import { debianSystem } from "./machine/system";

export type KubernetesProgram =
  "kube-apiserver" | "kube-controller-manager" | "kube-scheduler" | "kube-proxy" | "kubelet" | "kubeadm";

/** The paths of the programs that go with one Kubernetes version. */
export interface Programs {
  kubernetes(program: KubernetesProgram): string;
  readonly etcd: string;
  readonly etcdctl: string;
  readonly coreDns: string;
  /** The folder of containerd, its shim and ctr. */
  readonly containerd: string;
  readonly runc: string;
  /** The folder of the CNI plugins. */
  readonly cniPlugins: string;
  /** Where these are missing, stand-ins play them. */
  readonly built?: Readonly<Record<"konnectivityServer" | "konnectivityAgent" | "flannel" | "cloudController", string>>;
}

/** Where a booted sandbox gets its programs. */
export type ProgramSource = (version: KubernetesVersion, options: InstallOptions) => Promise<Programs>;

/** conda-forge's and Debian's packages, whatever the version. */
export async function prebuilt(_version: KubernetesVersion, options: InstallOptions): Promise<Programs> {
  const containerd = join(await debianSystem(options), "containerd");
  return {
    kubernetes: await kubernetesRelease(PREBUILT_KUBERNETES.current, options),
    etcd: await toolPath("kubernetes", "etcd", options),
    etcdctl: await toolPath("kubernetes", "etcdctl", options),
    coreDns: await toolPath("coredns", "coredns", options),
    containerd,
    runc: join(containerd, "runc"),
    cniPlugins: join(await installTool("cni-plugins", options), "lib/cni"),
  };
}

/** The versions that clusters run, or the nearest that a module pins. */
export async function fromSource(version: KubernetesVersion, options: InstallOptions): Promise<Programs> {
  const build = (name: string): Promise<string> => buildModule(name, options);
  const release = nearest(version, [...releasesWith("kubelet"), ...Object.values(PREBUILT_KUBERNETES)]);
  // Programs that share Kubernetes' libraries are tools of its modules, which compile those once. A release whose
  // module lacks one takes the default version's, which is built anyway.
  const beside = (tool: string): Promise<string> => {
    const releases = releasesWith(tool);
    return build(`kubernetes-${releases.includes(release) ? release : nearest(DEFAULT_KUBERNETES_VERSION, releases)}`);
  };
  const kubernetes = await kubernetesRelease(release, options);
  const konnectivity = await beside("apiserver-network-proxy/cmd/server");
  const etcd = await build("etcd");
  return {
    kubernetes,
    etcd: join(etcd, "server"),
    etcdctl: join(etcd, "etcdctl"),
    coreDns: join(await build("coredns"), "coredns"),
    containerd: await build("containerd"),
    runc: join(await build("runc"), "runc"),
    cniPlugins: await build("cni-plugins"),
    built: {
      konnectivityServer: join(konnectivity, "server"),
      konnectivityAgent: join(konnectivity, "agent"),
      flannel: join(await build("flannel"), "flannel"),
      cloudController: join(await beside("aws-cloud-controller-manager"), "aws-cloud-controller-manager"),
    },
  };
}

/** The release that is closest to a version: by its minor version first, then by its patch. */
export function nearest(version: KubernetesVersion, releases: readonly string[]): string {
  const place = (release: string): number => release.split(".").reduce((sum, part) => sum * 1000 + Number(part), 0);
  const distance = (release: string): number => Math.abs(place(release) - place(releaseOf(version)));
  return releases.reduce((best, release) => (distance(release) < distance(best) ? release : best));
}

function releasesWith(tool: string): string[] {
  return moduleNames().flatMap((name) => (pinsOf(name).includes(`/${tool}\n`) && kubernetesIn(name)) || []);
}

async function kubernetesRelease(release: string, options: InstallOptions): Promise<Programs["kubernetes"]> {
  const { current, previous } = PREBUILT_KUBERNETES;
  const tool = ({ [current]: "kubernetes", [previous]: "kubernetes-previous" } as const)[release];
  const folder = tool
    ? join(await installTool(tool, options), "bin")
    : await buildModule(`kubernetes-${release}`, options);
  return (program) => join(folder, program);
}
