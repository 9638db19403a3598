import type { KubeClient, KubeObject } from "../../host/client";
import { type Permission, podRuleset, type PodRules } from "../network/firewall";
import { reconciler } from "../reconciler";
import { informer } from "./informer";
import type { HostNodes } from "./nodes";

interface Selector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
}

interface Peer {
  readonly ipBlock?: { readonly cidr: string; readonly except?: readonly string[] };
  readonly podSelector?: Selector;
  readonly namespaceSelector?: Selector;
}

interface Rule {
  readonly from?: readonly Peer[];
  readonly to?: readonly Peer[];
  readonly ports?: readonly { protocol: string; port?: number | string; endPort?: number }[];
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
    readonly hostNetwork?: boolean;
    readonly containers: readonly { ports?: readonly { name?: string; containerPort: number }[] }[];
  };
  readonly status: { readonly phase: string; readonly podIP?: string };
}

/** Plays the VPC CNI's policy agent. As in its standard mode, a pod is open until its address is known. */
export function enforceNetworkPolicies(
  client: KubeClient,
  nodes: HostNodes,
  signal: AbortSignal,
  report: (error: unknown) => void,
): void {
  const apply = (): Promise<void> => nodes.filter(podRuleset(planPolicies(policies(), pods(), namespaces())));
  const changed = reconciler(apply, report, signal);
  const policies = informer<Policy>(client, "/apis/networking.k8s.io/v1/networkpolicies", signal, changed);
  const pods = informer<Pod>(client, "/api/v1/pods", signal, changed);
  const namespaces = informer(client, "/api/v1/namespaces", signal, changed);
}

export function planPolicies(
  policies: readonly Policy[],
  allPods: readonly Pod[],
  namespaces: readonly KubeObject[],
): PodRules[] {
  const pods = allPods.filter(
    ({ spec, status }) => status.podIP && !spec.hostNetwork && ["Pending", "Running"].includes(status.phase),
  );
  const selected = (home: string | undefined, { podSelector = {}, namespaceSelector }: Peer): Pod[] => {
    const within = namespaceSelector
      ? namespaces.filter((namespace) => matches(namespaceSelector, namespace)).map(({ metadata }) => metadata.name)
      : [home];
    return pods.filter((pod) => within.includes(pod.metadata.namespace) && matches(podSelector, pod));
  };
  // A port's name stands for its number in any pod, which is a little more than Kubernetes allows.
  const declared = pods.flatMap(({ spec }) => spec.containers.flatMap(({ ports = [] }) => ports));
  const traffic = ({ ports }: Rule): Omit<Permission, "peers">[] =>
    ports?.flatMap(({ protocol, port, endPort }) => {
      const numbers =
        typeof port === "string" ? declared.filter(({ name }) => name === port) : [{ containerPort: port }];
      return numbers.map(({ containerPort: first }) => ({
        protocol: protocol.toLowerCase(),
        ports: first === undefined ? undefined : ([first, endPort ?? first] as const),
      }));
    }) ?? [{ protocol: "-1" }];
  const permissions = (home: string | undefined, rule: Rule): Permission[] =>
    (rule.from ?? rule.to ?? [{ ipBlock: { cidr: "0.0.0.0/0" } }])
      .filter(({ ipBlock }) => !ipBlock?.cidr.includes(":"))
      .flatMap((peer) => {
        const peers = peer.ipBlock ? [peer.ipBlock.cidr] : selected(home, peer).map(({ status }) => status.podIP ?? "");
        return traffic(rule).map((kind) => ({ ...kind, peers, except: peer.ipBlock?.except }));
      });

  return pods.map((pod) => {
    const home = pod.metadata.namespace;
    const own = policies.filter(({ metadata, spec }) => metadata.namespace === home && matches(spec.podSelector, pod));
    const side = (type: string, key: "ingress" | "egress"): Permission[] | undefined => {
      const isolating = own.filter(({ spec }) => spec.policyTypes.includes(type));
      const rules = isolating.flatMap(({ spec }) => spec[key] ?? []);
      return isolating.length > 0 ? rules.flatMap((rule) => permissions(home, rule)) : undefined;
    };
    return { address: pod.status.podIP ?? "", ingress: side("Ingress", "ingress"), egress: side("Egress", "egress") };
  });
}

function matches(
  { matchLabels = {}, matchExpressions = [] }: Selector,
  { metadata: { labels = {} } }: KubeObject,
): boolean {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...exact, ...matchExpressions].every(({ key, operator, values }) => {
    const label = labels[key];
    const found = label !== undefined && (values?.includes(label) ?? true);
    return found === ["In", "Exists"].includes(operator);
  });
}
