import type { Pod, Policy, Port, Service } from "../../aws/vpc-cni/objects";
import { ANY_PROTOCOL, type PodMaps, type PrefixMap, podMaps } from "../../aws/vpc-cni/policy-agent";
import type { KubeClient } from "../../host/client";
import { reconciler } from "../reconciler";
import type { HostMachines } from "./nodes";

/** A node's one interface that is not a pod's. */
const UPLINK = "ens5";

/** Plays the VPC CNI's policy agent. As in its standard mode, a pod is open until its address is known. */
export function enforceNetworkPolicies(
  client: KubeClient,
  nodes: HostMachines,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  const apply = (): Promise<void> => {
    const host = { policies: policies(), pods: pods(), services: services(), namespaces: namespaces() };
    return nodes.filter(policyRuleset(podMaps(host)));
  };
  const changed = reconciler(apply, report, signal);
  const policies = client.watch<Policy>("/apis/networking.k8s.io/v1/networkpolicies", signal, changed);
  const pods = client.watch<Pod>("/api/v1/pods", signal, changed);
  const services = client.watch<Service>("/api/v1/services", signal, changed);
  const namespaces = client.watch("/api/v1/namespaces", signal, changed);
}

/** The nftables rules of a host node, which routes every packet of its pods. */
export function policyRuleset(pods: readonly PodMaps[]): string {
  // The agent sits on a pod's own interface: it sees what the pod dialled, and what kube-proxy made of what arrives.
  const guards = pods.flatMap(({ address, ingress, egress }) => [
    ...guard(`iifname != ${UPLINK} ip saddr ${address}`, egress, "ct original ip daddr", "ct original proto-dst"),
    ...guard(`ip daddr ${address}`, ingress, "ip saddr", "th dport"),
  ]);
  // nft applies a whole file at once, so replacing the table loses no packet. It must exist to be deleted.
  const table = "table ip sandbox";
  const chain = ["chain forward {", "type filter hook forward priority 0", "ct state established,related accept"];
  return [table, `delete ${table}`, `${table} {`, ...chain, ...guards, "}", "}\n"].join("\n");
}

function guard(match: string, map: PrefixMap | undefined, peer: string, portField: string): string[] {
  if (!map) return [];
  const traffic = ({ protocol, port, endPort }: Port): string => {
    if (protocol === ANY_PROTOCOL) return "";
    const range = port === undefined ? "" : `${portField} ${endPort ? `${port}-${endPort}` : port}`;
    return `meta l4proto ${protocol.toLowerCase()} ${range}`;
  };
  const rules = map.flatMap(({ cidr, ports }) => [
    ...ports.map((port) => `${peer} ${cidr} ${traffic(port)} return`),
    `${peer} ${cidr} drop`,
  ]);
  return [`${match} jump {`, ...rules, "drop", "}"];
}
