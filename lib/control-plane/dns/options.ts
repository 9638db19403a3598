import { isIP } from "node:net";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import { DNS_NAME } from "../../contracts/names";
import { refuse, requireLiterals } from "../../core/errors";
import { DNS_PORT, corefile, isWithin } from "./corefile";

/** How a cluster's CoreDNS answers. */
export interface DnsOptions {
  /**
   * The domain of Services' names. Nodes learn it when they join, so replace them after a change.
   * @default "cluster.local"
   */
  readonly clusterDomain?: string;
  /**
   * The resolvers for all other names, as `10.0.0.2`, `10.0.0.2:5353` or `[fd00::2]:53`.
   * @default - each node's own
   */
  readonly upstreams?: readonly string[];
  /**
   * Zones that have resolvers of their own, such as `{ "corp.example": ["10.1.0.2"] }`.
   * @default - none
   */
  readonly stubZones?: Readonly<Record<string, readonly string[]>>;
  /**
   * A zone in which `<service>.<namespace>` resolves to that Service's load balancer and `externalIPs`.
   * @default - none
   */
  readonly externalZone?: string;
  /**
   * The tag of CoreDNS's image, such as `v1.13.1`.
   * @default - the engine's own choice for the Kubernetes version
   */
  readonly version?: string;
  /**
   * A whole Corefile, in place of the one made from the settings above. It must listen on port 1053, and keep the
   * `health` and `ready` plugins.
   * @default - one made from them
   */
  readonly corefile?: string;
}

/** A cluster's DNS, as every engine runs it. */
export interface DnsSettings {
  readonly clusterDomain: string;
  /** Plain text, which may hold tokens. */
  readonly corefile: string;
  readonly image: string;
  /** What the user asked for, for an engine that has defaults of its own. */
  readonly given: DnsOptions;
}

/** CoreDNS's `forward` plugin takes no more. */
const MAX_RESOLVERS = 15;

/** Checks the options and merges the defaults in. `image` is CoreDNS's, before `version` is applied. */
export function resolveDns(scope: Construct, image: string, given: DnsOptions = {}): DnsSettings {
  const { clusterDomain = "cluster.local", upstreams, stubZones = {}, externalZone, version } = given;
  requireLiterals(scope, {
    "dns.clusterDomain": clusterDomain,
    "dns.externalZone": externalZone,
    "dns.stubZones": Token.isUnresolved(stubZones) ? stubZones : Object.keys(stubZones),
  });
  refuse(scope, [
    domainProblem("clusterDomain", clusterDomain),
    ...resolverProblems("upstreams", upstreams),
    externalZone !== undefined && externalZoneProblem(externalZone, clusterDomain),
    ...Object.entries(stubZones).flatMap(([zone, resolvers]) => [
      stubZoneProblem(zone, { clusterDomain, externalZone }),
      ...resolverProblems(`stubZones["${zone}"]`, resolvers),
    ]),
    version !== undefined && versionProblem(version, image),
    ...corefileProblems(given),
  ]);
  return {
    clusterDomain,
    corefile: given.corefile ?? corefile({ clusterDomain, upstreams, stubZones, externalZone }),
    image: version === undefined ? image : `${image.replace(/:[^:/]+$/, "")}:${version}`,
    given,
  };
}

function domainProblem(name: string, value: string): string | false {
  return (
    !DNS_NAME.test(value) &&
    `dns.${name} has "${value}". Give a domain in lower case, with no dot at its end, like "corp.example".`
  );
}

/** `k8s_external` is asked before `kubernetes`, and passes on no name of its zone. */
function externalZoneProblem(zone: string, clusterDomain: string): string | false {
  return (
    domainProblem("externalZone", zone) ||
    ((isWithin(zone, clusterDomain) || isWithin(clusterDomain, zone)) &&
      `dns.externalZone is "${zone}", which overlaps the cluster domain "${clusterDomain}". Choose a zone apart from it.`)
  );
}

function stubZoneProblem(zone: string, ownZones: Record<string, string | undefined>): string | false {
  const [name, own] = Object.entries(ownZones).find(([, it]) => it !== undefined && isWithin(zone, it)) ?? [];
  return (
    domainProblem("stubZones", zone) ||
    (own !== undefined &&
      `dns.stubZones has "${zone}", which would hide names in the ${name} "${own}". Choose a zone outside it.`)
  );
}

function resolverProblems(name: string, resolvers?: readonly string[]): (string | false)[] {
  if (resolvers === undefined || Token.isUnresolved(resolvers)) return [];
  if (resolvers.length < 1 || resolvers.length > MAX_RESOLVERS) {
    return [`dns.${name} is ${JSON.stringify(resolvers)}. Give a list of 1 to ${MAX_RESOLVERS} resolvers.`];
  }
  return resolvers.map(
    (resolver) =>
      !Token.isUnresolved(resolver) &&
      !isResolver(resolver) &&
      `dns.${name} has "${resolver}". Give an IP address, with a port if need be, like "10.0.0.2" or "[fd00::2]:5353".`,
  );
}

function isResolver(resolver: string): boolean {
  const [, ipv6, ipv4, port] = /^(?:\[(.+)\]|([\d.]+)):(\d+)$/.exec(resolver) ?? [];
  return isIP(ipv6 ?? ipv4 ?? resolver) !== 0 && (port === undefined || (Number(port) > 0 && Number(port) < 65536));
}

function versionProblem(version: string, image: string): string | false {
  if (image.includes("@") || Token.isUnresolved(image)) {
    return "dns.version cannot change a CoreDNS image that is given by digest or by a variable. Put the version in images.overrides.coreDns.";
  }
  return (
    !Token.isUnresolved(version) &&
    !/^v\d+\.\d+\.\d+[\w.-]*$/.test(version) &&
    `dns.version is "${version}". Give a tag of CoreDNS's image, like "v1.13.1".`
  );
}

function corefileProblems(given: DnsOptions): (string | false)[] {
  if (given.corefile === undefined) return [];
  const unused = (["upstreams", "stubZones", "externalZone"] as const).map(
    (name) => given[name] !== undefined && `dns.${name} has no effect beside dns.corefile. Write it into the Corefile.`,
  );
  // What a token holds may be just what is looked for.
  if (Token.isUnresolved(given.corefile)) return unused;
  const source = given.corefile.replace(/#.*/g, "");
  return [
    ...unused,
    !new RegExp(`:${DNS_PORT}\\b`).test(source) &&
      `dns.corefile has no server on port ${DNS_PORT}, where the DNS Service sends queries. Begin it with ".:${DNS_PORT} {".`,
    ...["health", "ready"].map(
      (plugin) =>
        !new RegExp(`^\\s*${plugin}\\b`, "m").test(source) &&
        `dns.corefile lacks the ${plugin} plugin, which the pods' probes ask. Add a line "${plugin}".`,
    ),
  ];
}
