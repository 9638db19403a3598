/** The one table of pinned versions and images. */

/** The patch release, and the images that go with it, for each Kubernetes minor version that can be chosen. */
export const KUBERNETES_RELEASES = {
  "1.33": {
    version: "1.33.4",
    konnectivity: "v0.33.0",
    coreDns: "v1.12.0",
    cloudController: "v1.33.4",
    autoscaler: "v1.33.3",
  },
  "1.34": {
    version: "1.34.3",
    konnectivity: "v0.34.0",
    coreDns: "v1.12.1",
    cloudController: "v1.34.3",
    autoscaler: "v1.34.2",
  },
} as const;

export type KubernetesVersion = keyof typeof KUBERNETES_RELEASES;

export const DEFAULT_KUBERNETES_VERSION: KubernetesVersion = "1.34";

// oxlint-disable-next-line typescript/explicit-function-return-type -- its keys are the type
export function pinnedImages(kubernetes: KubernetesVersion) {
  const { version, konnectivity, coreDns, cloudController, autoscaler } = KUBERNETES_RELEASES[kubernetes];
  return {
    apiServer: `registry.k8s.io/kube-apiserver:v${version}`,
    controllerManager: `registry.k8s.io/kube-controller-manager:v${version}`,
    scheduler: `registry.k8s.io/kube-scheduler:v${version}`,
    kubeProxy: `registry.k8s.io/kube-proxy:v${version}`,
    etcd: "registry.k8s.io/etcd:3.6.5-0",
    pause: "registry.k8s.io/pause:3.10.1",
    coreDns: `registry.k8s.io/coredns/coredns:${coreDns}`,
    konnectivityServer: `registry.k8s.io/kas-network-proxy/proxy-server:${konnectivity}`,
    konnectivityAgent: `registry.k8s.io/kas-network-proxy/proxy-agent:${konnectivity}`,
    flannel: "ghcr.io/flannel-io/flannel:v0.27.4",
    flannelCniPlugin: "ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1",
    csrApprover: "ghcr.io/postfinance/kubelet-csr-approver:v1.2.11",
    cloudController: `registry.k8s.io/provider-aws/cloud-controller-manager:${cloudController}`,
    autoscaler: `registry.k8s.io/autoscaling/cluster-autoscaler:${autoscaler}`,
    ebsDriver: "registry.k8s.io/provider-aws/aws-ebs-csi-driver:v1.51.2",
    csiProvisioner: "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0",
    csiAttacher: "registry.k8s.io/sig-storage/csi-attacher:v4.10.0",
    csiResizer: "registry.k8s.io/sig-storage/csi-resizer:v1.14.0",
    csiRegistrar: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0",
    keeper: "public.ecr.aws/docker/library/node:22.20.0-bookworm-slim",
  };
}

/** Every image that a cluster runs, by component. */
export type Images = Readonly<ReturnType<typeof pinnedImages>>;

export const LOAD_BALANCER_CONTROLLER_CHART = {
  repository: "https://aws.github.io/eks-charts",
  version: "1.14.1",
} as const;

/**
 * In place of the bindings' 2.38.0, which leaves a state that no plan can read when a first rollout fails or is
 * interrupted (hashicorp/terraform-provider-kubernetes#2779). 2.37.1 does not have the fault, and 3.2.1 mends it.
 */
export const KUBERNETES_PROVIDER_VERSIONS = ">= 2.37.1, <= 3.2.1";

export const VCLUSTER_CHART = { repository: "https://charts.loft.sh", name: "vcluster", version: "0.36.1" } as const;
