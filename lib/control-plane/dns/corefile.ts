import { Token } from "cdktf";
import { expr } from "../../core/terraform";

/** Where CoreDNS listens. vCluster fixes this port, so one Corefile serves both engines. */
export const DNS_PORT = 1053;

export interface Zones {
  readonly clusterDomain: string;
  readonly upstreams?: readonly string[];
  readonly stubZones: Readonly<Record<string, readonly string[]>>;
  readonly externalZone?: string;
}

export function corefile({ clusterDomain, upstreams = ["/etc/resolv.conf"], stubZones, externalZone }: Zones): string {
  const everythingElse = [
    ...block("health", ["lameduck 5s"]),
    "ready",
    ...block(`kubernetes ${clusterDomain} in-addr.arpa ip6.arpa`, [
      "pods insecure",
      "fallthrough in-addr.arpa ip6.arpa",
    ]),
    ...(externalZone === undefined ? [] : [`k8s_external ${externalZone}`]),
    "loop",
    "reload",
  ];
  // Sorted, so that reordering the zones in code changes nothing.
  const stubs = Object.entries(stubZones).toSorted(([a], [b]) => (a < b ? -1 : 1));
  // A query goes to the server with the longest zone, so ours must claim its zones from any stub zone above them.
  const claimed = [clusterDomain, externalZone ?? []]
    .flat()
    .filter((own) => stubs.some(([zone]) => isWithin(own, zone)));
  const servers = [
    server([".", ...claimed], upstreams, everythingElse),
    ...stubs.map(([zone, it]) => server([zone], it)),
  ];
  return servers.join("\n");
}

export function isWithin(name: string, zone: string): boolean {
  return `.${name}`.endsWith(`.${zone}`);
}

function server(zones: string[], resolvers: readonly string[], plugins: readonly string[] = []): string {
  const forward = `forward . ${Token.isUnresolved(resolvers) ? expr`join(" ", ${resolvers})` : resolvers.join(" ")}`;
  const lines = block(zones.map((zone) => `${zone}:${DNS_PORT}`).join(" "), [
    "errors",
    ...plugins,
    "prometheus :9153",
    forward,
    "cache 30",
    "loadbalance",
  ]);
  return `${lines.join("\n")}\n`;
}

function block(head: string, lines: readonly string[]): string[] {
  return [`${head} {`, ...lines.map((line) => `    ${line}`), "}"];
}
