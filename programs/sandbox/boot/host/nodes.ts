import { cpus } from "node:os";
import { kubeconfig } from "../../../../lib/contracts/kubeconfig";
import { DEFAULT_KUBERNETES_VERSION, pinnedImages } from "../../../../lib/contracts/versions";
import { DEFAULT_REGION } from "../../aws/accounts";
import type { KubeClient } from "../../host/client";
import { until } from "../../processes";
import { type InstallOptions, toolPath } from "../../tools/install";
import { HOST_API, HOST_PREFIX, SERVICES_ADDRESS } from "../addresses";
import type { Enclosure } from "../enclosure";
import type { FileTree } from "../file-tree";
import type { Fleet } from "../machine/fleet";
import { Link } from "../network/link";
import { HOST_SEGMENT } from "../network/router";
import { DNS_SERVICE_ADDRESS } from "./services";

/** That of the host's API server, which every sandbox has prebuilt. */
const HOST_VERSION = "1.34";

/** The machines that are the host cluster's nodes. As on EKS, their pods have addresses of the host's VPC. */
export class HostMachines {
  private readonly links: Link[] = [];
  private count = 0;

  constructor(
    private readonly enclosure: Enclosure,
    private readonly fleet: Fleet,
    private readonly client: KubeClient,
    private readonly options: InstallOptions,
  ) {}

  /** Boots one more node, in the next zone, and gives its name once it is ready. */
  public async add(): Promise<string> {
    const index = this.count++;
    const name = `host-${index + 1}`;
    const [address, pods] = [`${HOST_PREFIX}.${10 + index}`, `10.100.${241 + index}.0/24`];
    const zone = DEFAULT_REGION + "abc"[index % 3];
    await this.enclosure.ip([`route add ${pods} via ${address}`]);
    const link = new Link(this.enclosure, HOST_SEGMENT);
    const files = {
      ...link.lease(`${address}/24`, `${HOST_PREFIX}.1`, SERVICES_ADDRESS),
      ...this.configuration(pods),
      ...unit("containerd", ["Type=notify", "Delegate=yes", "KillMode=process", "ExecStart=containerd"]),
      ...unit("kubelet", [
        `ExecStartPre=mount --bind ${PROCESSORS_FOLDER} /sys/devices/system`,
        `ExecStart=kubelet ${KUBELET_FLAGS} --node-ip=${address} --node-labels=${labels(zone)}`,
      ]),
      ...processors(),
      ...unit("kube-proxy", [`ExecStart=kube-proxy ${KUBE_PROXY_FLAGS} --cluster-cidr=${pods}`]),
      "/usr/local/bin/kube-proxy": { copy: await toolPath("kubernetes", "kube-proxy") },
      "/etc/hostname": `${name}\n`,
      "/etc/cloud/cloud-init.disabled": "",
    };
    const machine = await this.fleet.start({ name, link, files }, HOST_VERSION);
    const path = `/api/v1/nodes/${name}`;
    await until(`${name} to be ready`, async () => {
      this.options.signal?.throwIfAborted();
      if (machine.state === "off") await machine.halted.then(() => Promise.reject(stopped(name, machine.console)));
      const { status } = await this.client.call<Node>("GET", path).catch((): Node => ({}));
      return status?.conditions.some(({ type, status }) => type === "Ready" && status === "True");
    });
    this.links.push(link);
    // The host has no node controller to lift the taint with which a node is admitted.
    await this.client.call("PATCH", path, { spec: { taints: [] } });
    return name;
  }

  /** Loads these nftables rules on every node. */
  public async filter(ruleset: string): Promise<void> {
    for (const { namespace } of this.links) await this.enclosure.nft(ruleset, namespace);
  }

  private configuration(pods: string): FileTree {
    const { caCertificate, token } = this.client;
    const cluster = {
      server: `https://${HOST_API.address}:${HOST_API.port}`,
      "tls-server-name": "kubernetes.default.svc",
      "certificate-authority-data": Buffer.from(caCertificate).toString("base64"),
    };
    const network = { type: "ptp", ipam: { type: "host-local", subnet: pods, routes: [{ dst: "0.0.0.0/0" }] } };
    return {
      "/etc/kubernetes/kubeconfig": JSON.stringify(kubeconfig("host", cluster, { token })),
      "/etc/kubernetes/kubelet.json": JSON.stringify(KUBELET_CONFIG),
      "/etc/cni/net.d/10-host.conflist": JSON.stringify({ cniVersion: "1.0.0", name: "host", plugins: [network] }),
      "/etc/containerd/config.toml": CONTAINERD_CONFIG,
    };
  }
}

interface Node {
  readonly status?: { readonly conditions: readonly { type: string; status: string }[] };
}

const PROCESSORS_FOLDER = "/usr/lib/sandbox/processors";
const KUBELET_FLAGS = "--kubeconfig=/etc/kubernetes/kubeconfig --config=/etc/kubernetes/kubelet.json";
const KUBE_PROXY_FLAGS = "--kubeconfig=/etc/kubernetes/kubeconfig --conntrack-max-per-core=0 --oom-score-adj=0";

const KUBELET_CONFIG = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  cgroupDriver: "cgroupfs",
  clusterDNS: [DNS_SERVICE_ADDRESS],
  clusterDomain: "cluster.local",
  resolvConf: "/run/systemd/resolve/resolv.conf",
  // The host's API server has no client certificate, and only the enclosure reaches this port.
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
};

const CONTAINERD_CONFIG = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pinnedImages(DEFAULT_KUBERNETES_VERSION).pause}"
`;

function labels(zone: string): string {
  return `topology.kubernetes.io/region=${DEFAULT_REGION},topology.kubernetes.io/zone=${zone}`;
}

/**
 * A /sys/devices/system in which the kubelet counts enough processors for the requests of several control planes.
 * It also runs pods on those that it finds, so each is a real one again, under a name with more leading zeros.
 */
function processors(): FileTree {
  const real = cpus().length;
  const cores = Array.from({ length: Math.max(real, 16) }, (_, index) => {
    const folder = `${PROCESSORS_FOLDER}/cpu/cpu${"0".repeat(index / real)}${index % real}/topology`;
    return { [`${folder}/core_id`]: `${index}\n`, [`${folder}/physical_package_id`]: "0\n" };
  });
  return Object.assign({ [`${PROCESSORS_FOLDER}/cpu/online`]: `0-${real - 1}\n` }, ...cores);
}

function unit(name: string, settings: readonly string[]): FileTree {
  const after = name === "containerd" ? "network.target" : "containerd.service";
  const path = `/etc/systemd/system/${name}.service`;
  return {
    [path]: ["[Unit]", `After=${after}`, "[Service]", "Restart=always", "RestartSec=3", ...settings, ""].join("\n"),
    [`/etc/systemd/system/multi-user.target.wants/${name}.service`]: { link: path },
  };
}

function stopped(name: string, output: string): Error {
  return new Error(`The host's node ${name} stopped while it was starting:\n${output.slice(-2000)}`);
}
