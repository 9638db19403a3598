import { DEFAULT_KUBERNETES_VERSION, type Images, type KubernetesMinor, pinnedImages } from "../../../core/versions";
import { awsControllerImages } from "./aws-controllers";
import { type Contents, type ImageSpec, played, script } from "./image";

/** An image for trying things out: busybox and curl. Without a command, it serves its pod's name on port 8080. */
export const TOOLBOX_IMAGE = "sandbox.test/toolbox:1";

/** A stand-in for each image that a cluster of this version runs. Paths and users are those of the real ones. */
export function standardImages(version: KubernetesMinor): ImageSpec[] {
  const contents: Partial<Record<keyof Images, Contents>> = {
    apiServer: { layers: [`kube-apiserver:${version}`], files: {} },
    controllerManager: { layers: [`kube-controller-manager:${version}`], files: {} },
    scheduler: { layers: [`kube-scheduler:${version}`], files: {} },
    kubeProxy: {
      layers: ["busybox", "network", `kube-proxy:${version}`],
      files: { "/usr/local/bin/kube-proxy": script("kube-proxy") },
    },
    // Without this file, the Go that built it asks DNS before it reads /etc/hosts.
    etcd: { layers: ["etcd"], files: { "/etc/nsswitch.conf": "hosts: files dns\n" } },
    pause: {
      layers: ["busybox"],
      files: { "/pause": "#!/.stand-in/busybox sh\nexec sleep inf\n" },
      entrypoint: ["/pause"],
      user: "65535:65535",
    },
    coreDns: { layers: ["coredns"], entrypoint: ["/coredns"], user: "65532:65532" },
    konnectivityServer: { ...played("/proxy-server", "konnectivity-server"), user: "65532" },
    konnectivityAgent: { ...played("/proxy-agent", "konnectivity-agent"), user: "65532" },
    flannel: { ...played("/opt/bin/flanneld", "flanneld"), layers: ["node", "shell", "network"] },
    flannelCniPlugin: { layers: ["shell"], files: { "/flannel": script("flannel-cni") } },
    csrApprover: { ...played("/ko-app/kubelet-csr-approver", "csr-approver"), user: "65532" },
    ...awsControllerImages(),
    keeper: {
      layers: ["node", "shell"],
      files: { "/usr/local/bin/node": { link: "/.stand-in/bin/node" } },
      args: ["node"],
    },
  };
  const names = pinnedImages(version);
  const toolbox: ImageSpec = {
    name: TOOLBOX_IMAGE,
    layers: ["shell"],
    files: { "/www/index.html": { link: "/etc/hostname" } },
    args: ["sh", "-c", "trap exit TERM; httpd -f -p 8080 -h /www & wait"],
  };
  const standIns = Object.entries(contents).map(([key, image]) => ({ ...image, name: names[key as keyof Images] }));
  // For the stand-in of vCluster's chart, which sets a cluster up as vCluster does.
  const kubeadm: ImageSpec = { name: "sandbox.test/kubeadm:1", layers: ["shell", `kubeadm:${version}`], files: {} };
  return [...standIns, toolbox, ...(version === DEFAULT_KUBERNETES_VERSION ? [kubeadm] : [])];
}
