export const ANYWHERE = { cidr: "0.0.0.0/0" };

/** What nodes say to each other: flannel's overlay, and the scraping of kubelets. */
export const NODE_PORTS = {
  vxlan: { protocol: "udp", port: 8472 },
  kubelet: { protocol: "tcp", port: 10250 },
} as const satisfies Record<string, Port>;

/** A port, a range of ports, or all traffic. */
export type Port =
  { readonly protocol: "tcp" | "udp"; readonly port: number; readonly toPort?: number } | { readonly protocol: "all" };
