/** The one table of pinned versions and images. The checksums of what nodes download are in `checksums.ts`. */

/**
 * Each Kubernetes minor version that can be chosen: its patch release, the last day on which the Kubernetes project
 * supports it, the oldest containerd that its nodes keep, and the images that go with it.
 */
export const KUBERNETES_RELEASES = {
  "1.33": {
    version: "1.33.4",
    endOfSupport: "2026-06-28",
    oldestContainerd: "1.6",
    pause: "3.10.1",
    coreDns: "v1.12.0",
    cloudController: "v1.33.4",
    autoscaler: "v1.33.3",
  },
  "1.34": {
    version: "1.34.3",
    endOfSupport: "2026-10-27",
    oldestContainerd: "1.6",
    pause: "3.10.1",
    coreDns: "v1.12.1",
    cloudController: "v1.34.3",
    autoscaler: "v1.34.2",
  },
  "1.35": {
    version: "1.35.8",
    endOfSupport: "2027-02-28",
    oldestContainerd: "1.7",
    pause: "3.10.1",
    coreDns: "v1.13.1",
    cloudController: "v1.35.2",
    autoscaler: "v1.35.1",
  },
  "1.36": {
    version: "1.36.4",
    endOfSupport: "2027-06-28",
    oldestContainerd: "2.0",
    pause: "3.10.2",
    coreDns: "v1.14.2",
    cloudController: "v1.36.1",
    autoscaler: "v1.36.1",
  },
  "1.37": {
    version: "1.37.3",
    endOfSupport: "2027-10-28",
    oldestContainerd: "2.0",
    pause: "3.10.2",
    coreDns: "v1.14.6",
    cloudController: "v1.37.0",
    autoscaler: "v1.37.0",
  },
} as const satisfies Record<KubernetesMinor, object>;

export type KubernetesMinor = Exclude<KubernetesVersion, `1.${number}.${number}`>;

/** A minor version, like "1.36", which stands for its pinned patch release; or any patch release of one, like "1.36.7". */
export type KubernetesVersion = `1.${33 | 34 | 35 | 36 | 37}${"" | `.${number}`}`;

export const DEFAULT_KUBERNETES_VERSION: KubernetesMinor = "1.36";

export function minorOf(version: KubernetesVersion): KubernetesMinor {
  return version.split(".", 2).join(".") as KubernetesMinor;
}

/** The whole version, like "1.36.4". */
export function releaseOf(version: KubernetesVersion): string {
  const minor = minorOf(version);
  return version === minor ? KUBERNETES_RELEASES[minor].version : version;
}

/** What nodes run beside the kubelet, whatever its version. */
export const NODE_SOFTWARE = { containerd: "2.3.4", runc: "1.4.3", cniPlugins: "1.9.1" } as const;

const KONNECTIVITY = "v0.36.0";

export function pinnedImages(kubernetes: KubernetesVersion): Images {
  const { pause, coreDns, cloudController, autoscaler } = KUBERNETES_RELEASES[minorOf(kubernetes)];
  const version = releaseOf(kubernetes);
  return {
    apiServer: `registry.k8s.io/kube-apiserver:v${version}`,
    controllerManager: `registry.k8s.io/kube-controller-manager:v${version}`,
    scheduler: `registry.k8s.io/kube-scheduler:v${version}`,
    kubeProxy: `registry.k8s.io/kube-proxy:v${version}`,
    // etcd 3.7 needs every member at 3.6.11 or later first, and a deployed cluster may run 3.6.5.
    etcd: "registry.k8s.io/etcd:3.6.16-0",
    pause: `registry.k8s.io/pause:${pause}`,
    coreDns: `registry.k8s.io/coredns/coredns:${coreDns}`,
    konnectivityServer: `registry.k8s.io/kas-network-proxy/proxy-server:${KONNECTIVITY}`,
    konnectivityAgent: `registry.k8s.io/kas-network-proxy/proxy-agent:${KONNECTIVITY}`,
    flannel: "ghcr.io/flannel-io/flannel:v0.27.4",
    flannelCniPlugin: "ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1",
    cloudController: `registry.k8s.io/provider-aws/cloud-controller-manager:${cloudController}`,
    autoscaler: `registry.k8s.io/autoscaling/cluster-autoscaler:${autoscaler}`,
    ebsDriver: "registry.k8s.io/provider-aws/aws-ebs-csi-driver:v1.51.2",
    csiProvisioner: "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0",
    csiAttacher: "registry.k8s.io/sig-storage/csi-attacher:v4.10.0",
    csiResizer: "registry.k8s.io/sig-storage/csi-resizer:v1.14.0",
    csiRegistrar: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0",
    keeper: "public.ecr.aws/docker/library/node:26.10.0-bookworm-slim",
  };
}

/** Every image that a cluster runs, by component. */
export type Images = Readonly<
  Record<
    | "apiServer"
    | "controllerManager"
    | "scheduler"
    | "kubeProxy"
    | "etcd"
    | "pause"
    | "coreDns"
    | "konnectivityServer"
    | "konnectivityAgent"
    | "flannel"
    | "flannelCniPlugin"
    | "cloudController"
    | "autoscaler"
    | "ebsDriver"
    | "csiProvisioner"
    | "csiAttacher"
    | "csiResizer"
    | "csiRegistrar"
    | "keeper",
    string
  >
>;

/** The version of a new `EksHost`, whatever its clusters run. EKS's standard support for it ends on 2027-08-02. */
export const DEFAULT_HOST_VERSION = "1.36";

/** What sends an `EksHost`'s audit logs to CloudWatch. */
export const AUDIT_COLLECTOR_IMAGE = "cr.fluentbit.io/fluent/fluent-bit:5.0.9";

export const LOAD_BALANCER_CONTROLLER_CHART = {
  repository: "https://aws.github.io/eks-charts",
  version: "1.14.1",
} as const;

/**
 * In place of the bindings' 2.38.0, which leaves a state that no plan can read when a first rollout fails or is
 * interrupted (hashicorp/terraform-provider-kubernetes#2779). 2.37.1 does not have the fault, and 3.2.1 mends it.
 */
export const KUBERNETES_PROVIDER_VERSIONS = ">= 2.37.1, <= 3.2.1";

export const VCLUSTER_CHART = {
  repository: "https://charts.loft.sh",
  name: "vcluster",
  version: "0.36.1",
  /** The minor versions of Kubernetes that this release supports. */
  kubernetes: ["1.33", "1.34", "1.35", "1.36"] as readonly KubernetesMinor[],
} as const;
