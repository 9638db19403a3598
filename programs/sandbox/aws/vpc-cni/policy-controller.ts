/** Plays amazon-network-policy-controller-k8s, which turns what a policy selects into addresses. */
import { type HostObjects, matches, type Peer, type Pod, type Port, portIn, type Rule, type Service } from "./objects";

export type Side = "ingress" | "egress";

/** One entry of a PolicyEndpoint. */
export interface PolicyEndpoint {
  readonly cidr: string;
  readonly except?: readonly string[];
  /** Left out for all traffic. */
  readonly ports?: readonly Port[];
}

/** What one rule of a policy on a pod comes to. */
export function resolveRule(host: HostObjects, pod: Pod, side: Side, rule: Rule): PolicyEndpoint[] {
  // A port's name is looked up in the pod that is dialled, so on the way out it means nothing with a range.
  const ports = numbered(rule, side === "ingress" ? pod : undefined);
  const endpoints = (rule.from ?? rule.to ?? [{ ipBlock: { cidr: "0.0.0.0/0" } }]).flatMap((peer): PolicyEndpoint[] => {
    if (peer.ipBlock) return peer.ipBlock.cidr.includes(":") ? [] : [{ ...peer.ipBlock, ports }];
    const { podSelector = {} } = peer;
    const namespaces = namespacesOf(host, peer, pod);
    const pods = host.pods
      .filter(({ metadata }) => namespaces.includes(metadata.namespace) && matches(podSelector, metadata.labels))
      .map((it) => ({ cidr: `${it.status.podIP}/32`, ports: side === "ingress" ? ports : numbered(rule, it) }));
    if (side === "ingress") return pods;
    // The agent sees a packet before kube-proxy does. A Service counts only if its own selector fits the rule's.
    const services = host.services
      .filter(({ metadata, spec }) => namespaces.includes(metadata.namespace) && matches(podSelector, spec.selector))
      .filter(({ spec }) => spec.clusterIP && spec.clusterIP !== "None")
      .map((it) => ({ cidr: `${it.spec.clusterIP}/32`, ports: listeningPorts(host, it, rule) }));
    return [...pods, ...services];
  });
  return endpoints.filter((endpoint) => endpoint.ports?.length !== 0);
}

function namespacesOf({ namespaces }: HostObjects, { namespaceSelector }: Peer, home: Pod): (string | undefined)[] {
  if (!namespaceSelector) return [home.metadata.namespace];
  return namespaces.filter(({ metadata }) => matches(namespaceSelector, metadata.labels)).map((it) => it.metadata.name);
}

function numbered({ ports }: Rule, dialled: Pod | undefined): Port[] | undefined {
  return ports?.flatMap(({ port, ...rest }) => {
    if (typeof port !== "string") return [{ ...rest, port }];
    const number = dialled && portIn(dialled, port);
    return number === undefined ? [] : [{ ...rest, port: number }];
  });
}

/** The ports of a Service that lead to a rule's. */
function listeningPorts({ pods }: HostObjects, { metadata, spec }: Service, { ports }: Rule): Port[] | undefined {
  const backends = pods
    .filter((it) => it.metadata.namespace === metadata.namespace)
    .filter((it) => matches({ matchLabels: spec.selector }, it.metadata.labels));
  return ports?.flatMap(({ port, ...rest }) => {
    if (port === undefined) return [rest];
    const found = spec.ports?.find(
      ({ protocol, targetPort }) =>
        protocol === rest.protocol &&
        (targetPort === port || backends.some((pod) => (portIn(pod, port) ?? -1) === portIn(pod, targetPort))),
    );
    return found ? [{ ...rest, port: found.port }] : [];
  });
}
