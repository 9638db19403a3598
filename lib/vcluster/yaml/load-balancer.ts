/** `controlPlane.service` asks the host for a load balancer. The cluster has one already, so it shapes that one. */
import { closest, notOneOf, suggest } from "../../core/spelling";
import { type Path, type Values, hasContent, valueAt } from "../../core/value-path";
import { cidrProblem } from "../../network/cidr";
import type { SettingsReader } from "./settings-reader";

const SPEC = ["controlPlane", "service", "spec"];
/** The chart puts both on the Service. */
const ANNOTATIONS = [
  ["controlPlane", "service", "annotations"],
  ["controlPlane", "advanced", "globalMetadata", "annotations"],
];
const AWS = "service.beta.kubernetes.io/aws-load-balancer-";

const TYPE = [...SPEC, "type"];
const TYPE_LINE = "type: LoadBalancer under controlPlane.service.spec";
const SCHEME_LINE = `${AWS}scheme: internet-facing under controlPlane.service.annotations`;
/** Annotations that are written for the AWS Load Balancer Controller, and not for the cloud controller. */
const CONTROLLERS_OWN = ["nlb-target-type", "attributes"];

type Handler = (reader: SettingsReader, value: string, path: Path) => void;

const FIELDS = new Map<string, Handler>([
  // A Service inside the host is as near as an endpoint gets to being internal.
  ["type", internalBy({ LoadBalancer: undefined, ClusterIP: true })],
  ["loadBalancerClass", already("service.k8s.aws/nlb", "eks.amazonaws.com/nlb")],
  ["loadBalancerSourceRanges", allowList],
  ["externalTrafficPolicy", already("Cluster", "Local")],
]);
/** These mean the same on the Service that stays inside the host. */
const PLAIN_FIELDS = [
  "internalTrafficPolicy",
  "ipFamilies",
  "ipFamilyPolicy",
  "sessionAffinity",
  "trafficDistribution",
];

const KNOWN = new Map<string, Handler>([
  [`${AWS}scheme`, internalBy({ internal: true, "internet-facing": false })],
  [`${AWS}internal`, internalBy({ true: true, false: false, "0.0.0.0/0": true })],
  [`${AWS}type`, already("external", "nlb", "nlb-ip")],
  [`${AWS}nlb-target-type`, already("ip")],
  [`${AWS}ip-address-type`, already("ipv4")],
  [`${AWS}backend-protocol`, already("tcp")],
  [`${AWS}cross-zone-load-balancing-enabled`, already("true")],
  [`${AWS}attributes`, already("load_balancing.cross_zone.enabled=true")],
  [`${AWS}additional-resource-tags`, tags],
  ["service.beta.kubernetes.io/load-balancer-source-ranges", allowList],
  [`${AWS}subnets`, instead("Set publicSubnetIds or privateSubnetIds on the host")],
  [`${AWS}security-groups`, instead("Use loadBalancerSourceRanges, or the cluster's endpoint.allowFrom")],
  ["external-dns.alpha.kubernetes.io/hostname", instead("Set endpoint.domain on the cluster")],
]);

/** Gives the lines that would make the Service public, if it is internal only for lack of them. */
export function readLoadBalancer(reader: SettingsReader): string | undefined {
  const lacking = linesForTheInternet(reader.values);
  const hasType = hasContent(valueAt(reader.values, TYPE));
  for (const key of keysAt(reader, SPEC).filter((it) => !PLAIN_FIELDS.includes(it))) {
    const likely = closest(key, [...FIELDS.keys(), ...PLAIN_FIELDS]);
    handle(reader, [...SPEC, key], FIELDS.get(key), likely);
  }
  for (const path of ANNOTATIONS) {
    for (const key of keysAt(reader, path)) {
      const likely = closest(key, KNOWN.keys());
      // A misspelt scheme must not leave an endpoint on the internet.
      if (likely ?? /load.?balancer/i.test(key)) handle(reader, [...path, key], KNOWN.get(key), likely);
    }
  }
  const scheme = reader.setting("endpoint.internal");
  if (!scheme) return lacking.join(" and ") || undefined;
  reader.refuse(
    scheme.path,
    !hasType &&
      !scheme.value &&
      `asks for the internet, but a Service with no type stays inside the host. Write ${TYPE_LINE}, or remove it.`,
  );
  return undefined;
}

/** The chart's Service is a ClusterIP by default, and the AWS Load Balancer Controller's default scheme is internal. */
function linesForTheInternet(values: Values): string[] {
  const annotation = (name: string): string =>
    ANNOTATIONS.map((path) => String(valueAt(values, [...path, AWS + name]) ?? "").trim()).find(Boolean) ?? "";
  const isControllers =
    hasContent(valueAt(values, [...SPEC, "loadBalancerClass"])) ||
    ["external", "nlb-ip"].includes(annotation("type")) ||
    CONTROLLERS_OWN.some(annotation);
  return [...(hasContent(valueAt(values, TYPE)) ? [] : [TYPE_LINE]), ...(isControllers ? [SCHEME_LINE] : [])];
}

function keysAt({ values }: SettingsReader, path: Path): string[] {
  return Object.keys((valueAt(values, path) ?? {}) as Values);
}

function handle(reader: SettingsReader, path: Path, handler: Handler | undefined, likely: string | undefined): void {
  const value = reader.take<unknown>(path);
  if (value === undefined) return;
  if (handler) return handler(reader, String(value).trim(), path);
  const advice = likely ? `Did you mean "${likely}"?` : "Remove it, and change the cluster's endpoint.loadBalancer.";
  reader.refuse(path, `is not a setting that the cluster's load balancer takes. ${advice}`);
}

function internalBy(meanings: Readonly<Record<string, boolean | undefined>>): Handler {
  return (reader, value, path) => {
    if (Object.hasOwn(meanings, value)) reader.set("endpoint.internal", meanings[value], path);
    else reader.problems.push(...notOneOf(path, value, Object.keys(meanings)));
  };
}

/** For what our load balancer does anyway. */
function already(...values: string[]): Handler {
  return (reader, value, path) =>
    reader.refuse(
      path,
      !values.includes(value) && `is "${value}", which the endpoint cannot be. ${suggest(value, values)}`,
    );
}

function instead(advice: string): Handler {
  return (reader, _, path) => reader.refuse(path, `is not read from the file. ${advice}.`);
}

function allowList(reader: SettingsReader, value: string, path: Path): void {
  const cidrs = items(value);
  for (const cidr of cidrs) reader.refuse(path, cidrProblem("", cidr));
  if (cidrs.length > 0) reader.set("endpoint.allowedCidrs", cidrs, path);
}

function tags(reader: SettingsReader, value: string, path: Path): void {
  const pairs = items(value).map((pair) => /^([^=]+?)\s*=\s*(.*)$/.exec(pair)?.slice(1));
  if (pairs.includes(undefined)) reader.refuse(path, `is "${value}". Write tags like "team=search,cost=42".`);
  else reader.set("endpoint.tags", Object.fromEntries(pairs as string[][]), path);
}

function items(value: string): string[] {
  return value.split(/\s*,\s*/).filter(Boolean);
}
