/** What network policies are made of, and what they select. */
import type { KubeObject } from "../../host/client";

export interface Selector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
}

export interface Peer {
  readonly ipBlock?: { readonly cidr: string; readonly except?: readonly string[] };
  readonly podSelector?: Selector;
  readonly namespaceSelector?: Selector;
}

export interface Port<Name = never> {
  readonly protocol: string;
  /** Left out for every port. */
  readonly port?: number | Name;
  readonly endPort?: number;
}

export interface Rule {
  readonly from?: readonly Peer[];
  readonly to?: readonly Peer[];
  readonly ports?: readonly Port<string>[];
}

export interface Policy extends KubeObject {
  readonly spec: {
    readonly podSelector: Selector;
    readonly policyTypes: readonly string[];
    readonly ingress?: readonly Rule[];
    readonly egress?: readonly Rule[];
  };
}

export interface Pod extends KubeObject {
  readonly spec: {
    readonly nodeName?: string;
    readonly hostNetwork?: boolean;
    readonly containers: readonly { ports?: readonly { name?: string; containerPort: number }[] }[];
  };
  readonly status: { readonly phase: string; readonly podIP?: string };
}

export interface Service extends KubeObject {
  readonly spec: {
    readonly clusterIP?: string;
    readonly selector?: Readonly<Record<string, string>>;
    readonly ports?: readonly { protocol: string; port: number; targetPort: number | string }[];
  };
}

export interface HostObjects {
  readonly policies: readonly Policy[];
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
  readonly namespaces: readonly KubeObject[];
}

export function matches(
  { matchLabels = {}, matchExpressions = [] }: Selector,
  labels: Readonly<Record<string, string>> = {},
): boolean {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...exact, ...matchExpressions].every(({ key, operator, values }) => {
    const label = labels[key];
    const found = label !== undefined && (values?.includes(label) ?? true);
    return found === ["In", "Exists"].includes(operator);
  });
}

/** The number that a port, which may be a name, has in a pod. */
export function portIn({ spec }: Pod, port: number | string): number | undefined {
  if (typeof port === "number") return port;
  return spec.containers.flatMap(({ ports = [] }) => ports).find(({ name }) => name === port)?.containerPort;
}
