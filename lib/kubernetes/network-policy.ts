/** Ports as a network policy names them. */
import type { INetworkPolicyPort } from "kubernetes-models/networking.k8s.io/v1";

export const DNS_PORTS: readonly INetworkPolicyPort[] = [
  { protocol: "UDP", port: 53 },
  { protocol: "TCP", port: 53 },
];

export function tcpPorts(...ports: readonly number[]): INetworkPolicyPort[] {
  return ports.map((port) => ({ protocol: "TCP", port }));
}
