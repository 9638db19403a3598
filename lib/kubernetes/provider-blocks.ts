/**
 * The one converter from the API's shape to the Kubernetes provider's. It passes on every field, so that Terraform
 * refuses one that the provider lacks. The provider's bindings would drop it without a word.
 */
import type { INetworkPolicyPeer } from "kubernetes-models/networking.k8s.io/v1";
import type { BuiltInObject } from "./objects";

type Names = Readonly<Record<string, string>>;

/** Where the provider's name is not the API's in snake case. It names most lists after one of their blocks. */
const NAMES: Names = {
  containers: "container",
  initContainers: "init_container",
  nodeSelectorTerms: "node_selector_term",
  ports: "port",
  provisioner: "storage_provisioner",
  rules: "rule",
  subjects: "subject",
  timeZone: "timezone",
  tolerations: "toleration",
  topologySpreadConstraints: "topology_spread_constraint",
  volumeClaimTemplates: "volume_claim_template",
  volumeMounts: "volume_mount",
  volumes: "volume",
};
const NAMES_BY_KIND: Partial<Record<BuiltInObject["kind"], Names>> = {
  NetworkPolicy: { ports: "ports" },
  Secret: { stringData: "data", data: "binary_data" },
};

/** Fields whose keys are data. */
const MAPS = new Set([
  "annotations",
  "binaryData",
  "data",
  "labels",
  "limits",
  "matchLabels",
  "nodeSelector",
  "parameters",
  "requests",
  "stringData",
]);

class IpBlocks {
  constructor(public readonly cidrs: string[]) {}
}

/** The peers of a network policy's rule, one for each range of a list that only Terraform may know. */
export function ipBlocks(cidrs: string[]): INetworkPolicyPeer[] {
  return new IpBlocks(cidrs) as unknown as INetworkPolicyPeer[];
}

export function resourceType({ kind }: BuiltInObject): string {
  return `kubernetes${snakeCase(kind)}_v1`;
}

export function providerBlocks(object: BuiltInObject): Record<string, unknown> {
  const { apiVersion: _, kind, ...fields } = object;
  const isMap = (field: string): boolean => MAPS.has(field) || (kind === "Service" && field === "selector");

  function block(source: object): Record<string, unknown> {
    const result: Record<string, unknown> = {};
    for (const [field, value] of Object.entries(source)) {
      if (value === undefined) continue;
      const name = NAMES_BY_KIND[kind]?.[field] ?? NAMES[field] ?? snakeCase(field);
      if (value instanceof IpBlocks) result.dynamic = { [name]: dynamicPeers(name, value) };
      else if (field === "defaultMode") result[name] = `0${Number(value).toString(8)}`;
      // A copy, since cdktf merges overrides into it.
      else if (isMap(field)) result[name] = { ...value };
      else result[name] = convert(value);
    }
    return result;
  }

  function convert(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(convert);
    return typeof value === "object" && value !== null ? block(value) : value;
  }

  return block(fields);
}

function dynamicPeers(name: string, { cidrs }: IpBlocks): object {
  return { for_each: cidrs, content: { ip_block: { cidr: `\${${name}.value}` } } };
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]+/g, (capitals) => `_${capitals.toLowerCase()}`);
}
