import { AWS_PORT, METADATA_ADDRESS, SERVICES_ADDRESS } from "../addresses";

const ESTABLISHED = "ct state established,related accept";

/** One permission of a security group, with what it selects turned into addresses. */
export interface Permission {
  /** As EC2 gives it: a name, a number, or "-1" for all. */
  readonly protocol: string;
  readonly ports?: readonly [number, number];
  readonly peers: readonly string[];
}

export interface Member {
  readonly address: string;
  readonly ingress: readonly Permission[];
}

export interface InstanceRules extends Member {
  readonly egress: readonly Permission[];
  /** The port of its own metadata service and AWS proxy. */
  readonly port: number;
}

export interface EndpointRules extends Member {
  /** The address of the load balancer behind it. */
  readonly target: string;
}

/** What one VPC's router lets through. */
export interface VpcRules {
  readonly instances: readonly InstanceRules[];
  readonly endpoints: readonly EndpointRules[];
  /** The addresses and ranges that have a route to the internet. */
  readonly online: readonly string[];
  /** The addresses of internal load balancers: this VPC's, and the others'. */
  readonly ownBalancers: readonly string[];
  readonly foreignBalancers: readonly string[];
}

/** A listener of a load balancer. */
export interface Forwarding {
  readonly address: string;
  /** The load balancer's address in its subnet, which is what a target sees, as with client IP preservation off. */
  readonly source: string;
  readonly port: number;
  readonly targets: readonly { readonly address: string; readonly port: number }[];
}

/** The nftables rules of a VPC's router. Traffic within a subnet meets them too, through br_netfilter. */
export function vpcRuleset({ instances, endpoints, online, ownBalancers, foreignBalancers }: VpcRules): string {
  return ruleset({
    translate: [
      ...instances.flatMap(({ address, port }) =>
        [`${METADATA_ADDRESS} tcp dport 80`, `${SERVICES_ADDRESS} tcp dport ${AWS_PORT}`].map(
          (service) => `ip saddr ${address} ip daddr ${service} dnat to ${SERVICES_ADDRESS}:${port}`,
        ),
      ),
      ...endpoints.map(({ address, target }) => `ip daddr ${address} dnat to ${target}`),
    ],
    forward: [
      `ct status dnat ip daddr ${SERVICES_ADDRESS} accept`,
      ...instances.map(({ address, egress }) => guard(`ip saddr ${address}`, egress, "ct original ip daddr")),
      ...[...instances, ...endpoints].map(({ address, ingress }) =>
        guard(`ct original ip daddr ${address}`, ingress, "ip saddr"),
      ),
      'oifname != "uplink" accept',
      "ct status dnat accept",
      ...ownBalancers.map((address) => `ip daddr ${address} accept`),
      ...foreignBalancers.map((address) => `ip daddr ${address} reject`),
      ...online.map((source) => `ip saddr ${source} accept`),
    ],
    disguise: ['oifname "uplink" masquerade'],
  });
}

/** The rules of the enclosure's own namespace: load balancers are the only way from a VPC to the host. */
export function internetRuleset(listeners: readonly Forwarding[]): string {
  const translate = listeners
    .filter(({ targets }) => targets.length > 0)
    .map(({ address, port, targets }) => {
      const turns = targets.map((target, turn) => `${turn} : ${target.address} . ${target.port}`).join(", ");
      return `ip daddr ${address} tcp dport ${port} dnat ip to numgen inc mod ${targets.length} map { ${turns} }`;
    });
  return ruleset({
    translate,
    forward: ["ct status dnat accept", 'iifname "host" oifname "host" accept'],
    disguise: listeners.map(
      ({ address, source }) => `ct status dnat ct original ip daddr ${address} snat to ${source}`,
    ),
  });
}

/** Like a security group, it drops what no permission admits. */
function guard(match: string, permissions: readonly Permission[], peer: string): string {
  const rules = permissions.flatMap(({ protocol, ports, peers }) => {
    const range = ports && ["tcp", "udp", "6", "17"].includes(protocol) ? `th dport ${ports.join("-")}` : "";
    const traffic = protocol === "-1" ? "" : `ip protocol ${protocol} ${range}`;
    return peers.map((address) => `${peer} ${address} ${traffic} return`);
  });
  return `${match} jump {\n${[...rules, "drop"].join("\n")}\n}`;
}

function ruleset(rules: Record<"translate" | "forward" | "disguise", readonly string[]>): string {
  return table([
    chain("prerouting", "nat", -100, rules.translate),
    chain("output", "nat", -100, rules.translate),
    chain("forward", "filter", 0, [ESTABLISHED, ...rules.forward, "reject"]),
    chain("postrouting", "nat", 100, rules.disguise),
  ]);
}

function chain(hook: string, type: string, priority: number, rules: readonly string[]): string {
  return [`chain ${hook} {`, `type ${type} hook ${hook} priority ${priority}`, ...rules, "}"].join("\n");
}

/** nft applies a whole file at once, so replacing the table loses no packet. It must exist to be deleted. */
function table(chains: readonly string[]): string {
  return ["table ip sandbox", "delete table ip sandbox", "table ip sandbox {", ...chains, "}\n"].join("\n");
}
