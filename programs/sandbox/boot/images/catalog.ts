import type { Images } from "../../../../lib/contracts/versions";
import type { KubernetesProgram, Programs } from "../programs";
import { awsControllerImages } from "./aws-controllers";
import { type Contents, holding, type ImageSpec, played, script } from "./image";
import { type BaseLayers, C_LIBRARY, type Layer } from "./layers";

/** An image for trying things out: busybox and curl. Without a command, it serves its pod's name on port 8080. */
export const TOOLBOX_IMAGE = "sandbox.test/toolbox:1";

/** Each image that a cluster runs, under these names. Paths and users are those of the real ones. */
export function clusterImages(names: Images, programs: Programs, base: BaseLayers): ImageSpec[] {
  const { busybox, shell, network, node } = base;
  const { built } = programs;
  const konnectivity = (path: string, standIn: string, program?: string): Contents => ({
    ...(program ? holding(path, program) : played(path, standIn, [node])),
    user: "65532",
  });
  const contents: Partial<Record<keyof Images, Contents>> = {
    apiServer: { layers: [kubernetesLayer(programs, "kube-apiserver")], files: {} },
    controllerManager: { layers: [kubernetesLayer(programs, "kube-controller-manager")], files: {} },
    scheduler: { layers: [kubernetesLayer(programs, "kube-scheduler")], files: {} },
    kubeProxy: {
      ...holding("/.stand-in/kube-proxy", programs.kubernetes("kube-proxy"), busybox, network),
      files: { "/usr/local/bin/kube-proxy": script("kube-proxy") },
    },
    etcd: etcdImage(programs),
    pause: {
      layers: [busybox],
      files: { "/pause": "#!/.stand-in/busybox sh\nexec sleep inf\n" },
      entrypoint: ["/pause"],
      user: "65535:65535",
    },
    coreDns: {
      layers: [{ files: { "/coredns": { copy: programs.coreDns } }, privileged: "/coredns" }],
      entrypoint: ["/coredns"],
      user: "65532:65532",
    },
    konnectivityServer: konnectivity("/proxy-server", "konnectivity-server", built?.konnectivityServer),
    konnectivityAgent: konnectivity("/proxy-agent", "konnectivity-agent", built?.konnectivityAgent),
    flannel: built
      ? holding("/opt/bin/flanneld", built.flannel, shell, network)
      : played("/opt/bin/flanneld", "flanneld", [node, shell, network]),
    flannelCniPlugin: { layers: [shell], files: { "/flannel": script("flannel-cni") } },
    ...awsControllerImages(programs, base),
    keeper: {
      layers: [node, shell],
      files: { "/usr/local/bin/node": { link: "/.stand-in/bin/node" } },
      args: ["node"],
    },
  };
  return Object.entries(contents).map(([key, image]) => ({ ...image, name: names[key as keyof Images] }));
}

/** The toolbox, and what the stand-in of vCluster's chart needs to set a cluster up as vCluster does. */
export function sandboxImages(programs: Programs, { shell }: BaseLayers): ImageSpec[] {
  return [
    {
      name: TOOLBOX_IMAGE,
      layers: [shell],
      files: { "/www/index.html": { link: "/etc/hostname" } },
      args: ["sh", "-c", "trap exit TERM; httpd -f -p 8080 -h /www & wait"],
    },
    { name: "sandbox.test/kubeadm:1", layers: [shell, kubernetesLayer(programs, "kubeadm")], files: {} },
    { name: "sandbox.test/etcd:1", ...etcdImage(programs) },
  ];
}

function kubernetesLayer(programs: Programs, program: KubernetesProgram): Layer {
  const path = `/usr/local/bin/${program}`;
  return {
    files: { [path]: { copy: programs.kubernetes(program) } },
    // conda-forge's builds load no library, but do need the dynamic loader.
    fromSystem: C_LIBRARY,
    privileged: program === "kube-apiserver" ? path : undefined,
  };
}

function etcdImage({ etcd, etcdctl }: Programs): Contents {
  return {
    layers: [{ files: { "/usr/local/bin/etcd": { copy: etcd }, "/usr/local/bin/etcdctl": { copy: etcdctl } } }],
    // Without this file, the Go that built the prebuilt one asks DNS before it reads /etc/hosts.
    files: { "/etc/nsswitch.conf": "hosts: files dns\n" },
  };
}
