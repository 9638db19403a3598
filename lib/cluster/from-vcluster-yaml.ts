import { Token } from "cdktf";
import type { Construct } from "constructs";
import { ConfigError, refuse, requireLiterals } from "../core/errors";
import { expr } from "../core/terraform";
import { isMap, merge, nest, valueAt } from "../core/value-path";
import { admits, isKubernetesVersion } from "../core/version-checks";
import { Network } from "../network/network";
import type { AutoNodes } from "../vcluster/auto-nodes/auto-nodes";
import type { Setting } from "../vcluster/yaml/settings-reader";
import type { VClusterYaml } from "../vcluster/yaml/vcluster-yaml";
import { ClusterRecord } from "../workloads/cluster-record";
import type { HostNamespace } from "../workloads/host-namespace";
import { ControlPlane } from "./control-plane";
import type { VClusterYamlProps, VirtualClusterProps } from "./props";
import { guardImpliedInternal } from "./safeguards";

/** Makes the cluster that a file describes. The props add to the file, and may not contradict it. */
export function fromVClusterYaml<Cluster extends { readonly autoNodes: AutoNodes; readonly namespace: HostNamespace }>(
  scope: Construct,
  id: string,
  { path, controlPlane = ControlPlane.vcluster(), ...given }: VClusterYamlProps,
  create: (props: VirtualClusterProps, file: VClusterYaml) => Cluster,
): Cluster {
  requireLiterals(scope, { path });
  refuse(scope, [!path && "path is missing. Give the place of the vcluster.yaml."]);
  // Only here, so that a cluster written in code never loads the YAML parser.
  const { readVClusterYaml } =
    require("../vcluster/yaml/vcluster-yaml") as typeof import("../vcluster/yaml/vcluster-yaml");
  const file = readVClusterYaml(scope, path, controlPlane.engine.readRest);
  const conflicts = file.settings.flatMap((setting) => conflict(file, setting, given) ?? []);
  refuse(scope, [
    ...conflicts.map(({ problem, unless }) => unless === undefined && problem),
    given.sharedWith &&
      file.pools.length > 0 &&
      `${file.locate(["privateNodes", "autoNodes"])} has pools, but sharedWith leaves the nodes to the team. Remove one.`,
  ]);

  return withOrigins(file, () => {
    // The props may say what the file leaves to a default.
    const internalWithout = given.endpoint?.internal === undefined ? file.internalWithout : undefined;
    const implied = internalWithout ? [{ property: "endpoint.internal", value: true, path: [] }] : [];
    const cluster = create({ ...withSettings(scope, id, given, [...file.settings, ...implied]), controlPlane }, file);
    const record = ClusterRecord.of(cluster.namespace);
    if (internalWithout) guardImpliedInternal(record, path, internalWithout);
    for (const { problem, unless } of conflicts) if (unless) record.require(unless, problem);
    for (const { name, options, locate } of file.pools) {
      const kind = options.quantity === undefined ? "dynamic" : "static";
      cluster.autoNodes.addPool(kind, name, options, { locate, nodeOptions: file.nodeOptions });
    }
    return cluster;
  });
}

/** Whether the file names a patch release of the minor version in the props. */
function narrows({ property, value }: Setting, given: unknown): boolean {
  return property === "kubernetesVersion" && isKubernetesVersion(given) && admits(given, String(value));
}

/** Where the props say otherwise than the file. */
interface Conflict {
  readonly problem: string;
  /** The condition under which they agree after all, where only the plan can tell. */
  readonly unless?: string;
}

function conflict(file: VClusterYaml, setting: Setting, given: VirtualClusterProps): Conflict | undefined {
  const { property, value, path } = setting;
  const name = property === "region" && given.network ? "network.region" : property;
  const other = valueAt(given, name);
  // An add-on's options turn it on.
  if (other === undefined || (value === true && isMap(other)) || narrows(setting, other)) return undefined;
  const fix = name.startsWith("network.")
    ? `Give the Network that ${name.replace("network.", "")}, or remove it from the file`
    : "Keep one of them";
  const problem = (shown: string): string =>
    `${file.locate(path)} makes ${name} ${JSON.stringify(value)}, but the props make it ${shown}. ${fix}.`;
  if (!Token.isUnresolved(other)) {
    return JSON.stringify(other) === JSON.stringify(value) ? undefined : { problem: problem(JSON.stringify(other)) };
  }
  // A network that names no region has the provider's.
  if (property === "region") return { problem: problem(`"${other}"`), unless: expr`${other} == ${value}` };
  return { problem: problem("a value that only Terraform knows") };
}

function withSettings(
  scope: Construct,
  id: string,
  given: VirtualClusterProps,
  settings: readonly Setting[],
): VirtualClusterProps {
  const merged: Record<string, unknown> = { ...given };
  // A switch comes before its options, which must not turn it on again.
  for (const setting of settings.toSorted((a, b) => a.property.length - b.property.length)) {
    const { property, value } = setting;
    const [name = ""] = property.split(".");
    const other = valueAt(merged, property);
    if (merged[name] === false || (other !== undefined && !narrows(setting, other))) continue;
    Object.assign(merged, merge({ [name]: merged[name] }, nest(property, value)));
  }
  const { region, ...props } = merged as unknown as VirtualClusterProps;
  if (given.network) return { ...props, region: given.region };
  if (!props.network) return { ...props, region };
  const { cidr } = props.network;
  const place = region ?? given.autoNodes?.provider?.region ?? given.host?.region;
  return { ...props, network: new Network(scope, `${id}-network`, { cidr, region: place }) };
}

/** A construct's complaint names a property. This adds the line that set it. */
function withOrigins<T>(file: VClusterYaml, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const { message } = error;
    const origins = file.settings
      .filter(({ property }) =>
        new RegExp(`(?<![\\w.])${property.replace("network.", "network's ")} ["ih]`).test(message),
      )
      .map(({ property, path }) => `\n  ${property} comes from ${file.locate(path)}`);
    error.message += origins.join("");
    error.stack = error.stack?.replace(message, () => error.message);
    throw error;
  }
}
