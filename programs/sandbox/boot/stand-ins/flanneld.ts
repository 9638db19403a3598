// Plays flanneld with its Kubernetes subnet manager and its VXLAN backend. The kernel carries the packets.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { addressIn, contains, withPrefix } from "../../../../lib/contracts/ipv4";
import type { KubeObject } from "../../host/client";
import { writeTree } from "../file-tree";
import { connectToApi } from "./connection";
import { program } from "./program";

const DEVICE = "flannel.1";
const VXLAN_OVERHEAD = 50;
const PUBLIC_IP = "flannel.alpha.coreos.com/public-ip";
const BACKEND_DATA = "flannel.alpha.coreos.com/backend-data";

interface Node extends KubeObject {
  readonly spec: { readonly podCIDR?: string };
}

interface Interface {
  readonly mtu: number;
  readonly address: string;
  readonly addr_info: readonly { local: string }[];
}

program({ "ip-masq": false, "kube-subnet-mgr": false }, async (flags) => {
  if (!flags["kube-subnet-mgr"]) throw new Error("Only --kube-subnet-mgr is played.");
  const { Network, Backend } = JSON.parse(readFileSync("/etc/kube-flannel/net-conf.json", "utf8"));
  if (Backend?.Type !== "vxlan") throw new Error("Only the vxlan backend is played.");
  if (!existsSync("/proc/sys/net/bridge/bridge-nf-call-iptables")) throw new Error("br_netfilter is not loaded.");

  const api = connectToApi("");
  const { POD_NAME, POD_NAMESPACE } = process.env;
  const podPath = `/api/v1/namespaces/${POD_NAMESPACE}/pods/${POD_NAME}`;
  const { nodeName } = (await api.call<{ spec: { nodeName: string } }>("GET", podPath)).spec;
  const { items } = await api.call<{ items: Node[] }>("GET", "/api/v1/nodes");
  const subnet = items.find(({ metadata }) => metadata.name === nodeName)?.spec.podCIDR;
  if (!subnet || !contains(Network, subnet)) throw new Error(`${nodeName} has no pod range within ${Network}.`);

  const [{ dev }] = JSON.parse(tool("ip -json route show default"));
  const outer = describe(dev);
  const publicIp = outer.addr_info[0]?.local;
  if (!tool("ip -brief link").includes(DEVICE))
    tool(`ip link add ${DEVICE} up type vxlan id 1 local ${publicIp} dev ${dev} dstport 8472 nolearning`);
  tool(`ip address replace ${addressIn(subnet, 0)}/32 dev ${DEVICE}`);
  ensureRule("filter", `FORWARD -s ${Network} -j ACCEPT`);
  ensureRule("filter", `FORWARD -d ${Network} -j ACCEPT`);
  if (flags["ip-masq"]) {
    ensureRule("nat", `POSTROUTING -s ${Network} ! -d ${Network} -j MASQUERADE`);
    ensureRule("nat", `POSTROUTING ! -s ${Network} -d ${Network} -j MASQUERADE`);
  }

  const annotations = {
    [PUBLIC_IP]: publicIp,
    [BACKEND_DATA]: JSON.stringify({ VNI: 1, VtepMAC: describe(DEVICE).address }),
  };
  await api.call("PATCH", `/api/v1/nodes/${nodeName}/status`, { metadata: { annotations } });
  const settings = [
    `FLANNEL_NETWORK=${Network}`,
    `FLANNEL_SUBNET=${withPrefix(addressIn(subnet, 1), subnet)}`,
    `FLANNEL_MTU=${outer.mtu - VXLAN_OVERHEAD}`,
    `FLANNEL_IPMASQ=${flags["ip-masq"]}\n`,
  ];
  writeTree("/run/flannel", { "subnet.env": settings.join("\n") });

  const routed = new Set<string>();
  api.watch<Node>("/api/v1/nodes", new AbortController().signal, ({ metadata, spec: { podCIDR } }) => {
    const { [PUBLIC_IP]: peer, [BACKEND_DATA]: data } = metadata.annotations ?? {};
    if (metadata.name === nodeName || !podCIDR || !data || routed.has(podCIDR + data)) return;
    const [gateway, { VtepMAC }] = [addressIn(podCIDR, 0), JSON.parse(data)];
    tool(`ip neighbour replace ${gateway} lladdr ${VtepMAC} dev ${DEVICE} nud permanent`);
    tool(`bridge fdb replace ${VtepMAC} dev ${DEVICE} dst ${peer}`);
    tool(`ip route replace ${podCIDR} via ${gateway} dev ${DEVICE} onlink`);
    routed.add(podCIDR + data);
    console.log(`${podCIDR} is at ${peer}.`);
  });
});

function tool(line: string): string {
  const [name = "", ...args] = line.split(" ");
  return execFileSync(`/usr/sbin/${name}`, args, { encoding: "utf8" });
}

function describe(device: string): Interface {
  return JSON.parse(tool(`ip -json address show dev ${device}`))[0];
}

function ensureRule(table: string, rule: string): void {
  if (!tool(`iptables -t ${table} -S`).includes(`-A ${rule}\n`)) tool(`iptables -t ${table} -A ${rule}`);
}
