/** Network policies see the port behind the host's `kubernetes` Service: 443 on EKS, and 6443 on most others. */
const HOST_API_PORTS = [443, 6443];

/** An egress rule for the host's API, which has no address that we could name, and for more TCP ports anywhere. */
export function hostApiEgress(morePorts: readonly number[] = []): { ports: { protocol: string; port: string }[] } {
  return { ports: [...HOST_API_PORTS, ...morePorts].map((port) => ({ protocol: "TCP", port: String(port) })) };
}
