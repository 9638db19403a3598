/** `privateNodes.autoNodes`, as today's list of providers or as the one map of v0.28 and v0.29. */
import { suggest } from "../../core/spelling";
import { type Locate, type Path, hasContent, under } from "../../core/value-path";
import { VPC_PREFIX } from "../../network/address-plan";
import { cidrProblem } from "../../network/cidr";
import type { AnyPoolOptions, Requirement } from "../auto-nodes/pool-options";
import { requirementProblems } from "../auto-nodes/requirement";
import type { SettingsReader } from "./settings-reader";

const AUTO_NODES = ["privateNodes", "autoNodes"];

export interface FilePool {
  readonly name: string;
  readonly options: AnyPoolOptions;
  /** Takes the paths of `options`. */
  readonly locate: Locate;
}

interface WrittenPool extends Omit<AnyPoolOptions, "labels"> {
  readonly name: string;
  readonly provider?: string;
  readonly nodeTypeSelector?: readonly Requirement[];
  readonly nodeLabels?: Record<string, string>;
}

interface WrittenProvider {
  readonly provider?: string;
  readonly properties?: Record<string, string | null>;
  readonly static?: readonly WrittenPool[];
  readonly dynamic?: readonly WrittenPool[];
}

type Property = (reader: SettingsReader, value: string, path: Path) => void;

/** Those of vCluster's own AWS provider. */
const PROPERTIES = new Map<string, Property>([
  ["region", region],
  ["vcluster.com/vpc-cidr", vpcCidr],
  ["vcluster.com/ccm-enabled", switchOf("cloudController")],
  ["vcluster.com/ccm-lb-enabled", switchOf("cloudController.loadBalancers")],
  ["vcluster.com/csi-enabled", switchOf("ebsCsi")],
]);

export function readPools(reader: SettingsReader): FilePool[] {
  const written = reader.take<WrittenProvider | WrittenProvider[]>(AUTO_NODES) ?? [];
  return [written].flat().flatMap((entry, index) => {
    const path = Array.isArray(written) ? [...AUTO_NODES, index] : AUTO_NODES;
    checkProvider(reader, entry.provider, path);
    for (const [name, value] of Object.entries(entry.properties ?? {})) {
      const place = [...path, "properties", name];
      const property = PROPERTIES.get(name);
      if (!property) reader.refuse(place, `is not a property of EC2 nodes. ${suggest(name, [...PROPERTIES.keys()])}`);
      else if (value) property(reader, value, place);
    }
    return (["static", "dynamic"] as const).flatMap((kind) =>
      (entry[kind] ?? []).map((pool, position) => readPool(reader, pool, [...path, kind, position])),
    );
  });
}

function readPool(reader: SettingsReader, written: WrittenPool, path: Path): FilePool {
  const { name, provider, nodeTypeSelector, requirements, nodeLabels, limits, ...rest } = written;
  checkProvider(reader, provider, path);
  reader.refuse(
    [...path, "requirements"],
    Boolean(requirements && nodeTypeSelector) && "is set beside nodeTypeSelector. Keep one.",
  );
  const selector = [...path, requirements ? "requirements" : "nodeTypeSelector"];

  // The region is the whole cluster's here, since its nodes share one network.
  const kept = [...(requirements ?? nodeTypeSelector ?? []).entries()].filter(([index, requirement]) => {
    if (requirement.property !== "region") return true;
    regionRequirement(reader, requirement, [...selector, index]);
    return false;
  });
  const options = {
    ...withContent(rest),
    requirements: kept.map(([, requirement]) => requirement),
    labels: nodeLabels && Object.fromEntries(Object.entries(nodeLabels).map(([key, value]) => [key, value ?? ""])),
    limits: limits && withContent(limits),
  };
  const locate: Locate = ([key = "", index, ...inner]) => {
    const steps = index === undefined ? [] : [key === "requirements" ? kept[Number(index)]![0] : index, ...inner];
    return reader.locate([
      ...(key === "requirements" ? selector : [...path, key === "labels" ? "nodeLabels" : key]),
      ...steps,
    ]);
  };
  return { name, options, locate };
}

/** The name stands for the provider that we make, so it only has to mean EC2. */
function checkProvider(reader: SettingsReader, provider: string | undefined, path: Path): void {
  reader.refuse(
    [...path, "provider"],
    Boolean(provider) &&
      !/aws|ec2/i.test(provider!) &&
      `is "${provider}", and pools in this file become EC2 instances. If that is meant, write "aws-ec2". ` +
        "Name a provider of your own in the values of ControlPlane.vcluster().",
  );
}

function regionRequirement(reader: SettingsReader, requirement: Requirement, path: Path): void {
  const { operator = "In", value, values = [] } = requirement;
  const problems = requirementProblems(requirement);
  if (problems.length > 0) reader.problems.push(...under(path, problems));
  else if (operator === "In" && values.length <= 1) region(reader, value || values[0]!, path);
  else reader.refuse(path, "leaves a choice of regions, and a cluster's nodes share one network. Name one region.");
}

function region(reader: SettingsReader, value: string, path: Path): void {
  if (/^[a-z]{2,4}(-[a-z]+)+-\d+$/.test(value)) reader.set("region", value, path);
  else reader.refuse(path, `is "${value}". Write a region like "eu-west-1".`);
}

function vpcCidr(reader: SettingsReader, value: string, path: Path): void {
  reader.refuse(path, cidrProblem("", value, VPC_PREFIX.widest, VPC_PREFIX.narrowest));
  reader.set("network.cidr", value, path);
}

function switchOf(property: string): Property {
  return (reader, value, path) => {
    if (/^(true|false)$/i.test(value)) reader.set(property, /^true$/i.test(value), path);
    else reader.refuse(path, `is "${value}". Write true or false.`);
  };
}

function withContent<T extends object>(map: T): T {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => hasContent(value))) as T;
}
