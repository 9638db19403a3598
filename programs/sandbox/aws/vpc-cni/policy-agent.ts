/**
 * Plays aws-network-policy-agent 1.4. Kubernetes allows what any one policy allows. The agent instead merges all of a
 * pod's policies into one map, in which only the longest prefix that holds an address counts.
 */
import { contains, networkOf } from "../../../../lib/contracts/ipv4";
import { type HostObjects, matches, type Pod, type Port } from "./objects";
import { type PolicyEndpoint, resolveRule, type Side } from "./policy-controller";

/** An entry has room for this many ports, and the agent drops the others. */
const MAX_PORTS = 24;
export const ANY_PROTOCOL = "ANY";

/** Ranges, the longest prefix first, each with all that may pass. An address in none of them is denied. */
export type PrefixMap = readonly { readonly cidr: string; readonly ports: readonly Port[] }[];

/** A side that has no map is open. The way out is judged by the address that the pod dialled, a Service's too. */
export interface PodMaps extends Partial<Record<Side, PrefixMap>> {
  readonly address: string;
}

export function podMaps(objects: HostObjects): PodMaps[] {
  const pods = objects.pods.filter(
    ({ spec, status }) => status.podIP && !spec.hostNetwork && ["Pending", "Running"].includes(status.phase),
  );
  const host = { ...objects, pods };
  return pods.map((pod) => {
    const sharers = pods.filter((other) => identifier(other) === identifier(pod));
    const own = host.policies
      .filter(({ metadata }) => metadata.namespace === pod.metadata.namespace)
      .filter(({ spec }) => sharers.some(({ metadata }) => matches(spec.podSelector, metadata.labels)));
    const map = (type: string, side: Side): PrefixMap | undefined => {
      const isolating = own.filter(({ spec }) => spec.policyTypes.includes(type));
      if (isolating.length === 0) return undefined;
      const rules = isolating.flatMap(({ spec }) => spec[side] ?? []);
      return merge(rules.flatMap((rule) => resolveRule(host, pod, side, rule)));
    };
    return { address: pod.status.podIP ?? "", ingress: map("Ingress", "ingress"), egress: map("Egress", "egress") };
  });
}

/** Pods of one node whose names differ only after the last hyphen share their maps, whatever their labels. */
function identifier({ metadata, spec }: Pod): string {
  return [spec.nodeName, metadata.namespace, metadata.name.replace(/-[^-]*$/, "")].join("/");
}

function merge(endpoints: readonly PolicyEndpoint[]): PrefixMap {
  const entries = new Map<string, Required<PolicyEndpoint>>();
  for (const endpoint of endpoints.toSorted((a, b) => prefix(a) - prefix(b))) {
    const { except = [], ports = [{ protocol: ANY_PROTOCOL }] } = endpoint;
    const cidr = networkOf(endpoint.cidr);
    const same = entries.get(cidr);
    // A range inherits the ports of a wider one, unless any of the policies on that one excepts it.
    const wider = [...entries.values()].filter(
      (it) => contains(it.cidr, cidr) && !it.except.some((hole) => contains(hole, cidr)),
    );
    const inherited = same?.ports ?? wider.flatMap((it) => it.ports);
    entries.set(cidr, { cidr, except: [...except, ...(same?.except ?? [])], ports: [...ports, ...inherited] });
  }
  // An exception denies everything, also what another policy allows for a wider range.
  for (const cidr of endpoints.flatMap(({ except = [] }) => except).map(networkOf)) {
    if (!entries.has(cidr)) entries.set(cidr, { cidr, except: [], ports: [] });
  }
  return [...entries.values()]
    .sort((a, b) => prefix(b) - prefix(a))
    .map(({ cidr, ports }) => ({ cidr, ports: distinct(ports).slice(0, MAX_PORTS) }));
}

function prefix({ cidr }: PolicyEndpoint): number {
  return Number(cidr.split("/")[1]);
}

function distinct(ports: readonly Port[]): Port[] {
  return [...new Map(ports.map((it) => [[it.protocol, it.port, it.endPort].join(), it])).values()];
}
