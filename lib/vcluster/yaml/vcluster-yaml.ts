import type { IConstruct } from "constructs";
import { ConfigError, refuse } from "../../core/errors";
import { type Locate, type LocatedValues, explain } from "../../core/value-path";
import type { NodeOptions } from "../../nodes/node-options";
import { readClusterSettings, sharedNodesProblems } from "./cluster-settings";
import { formatProblems } from "./earlier-releases";
import { VCLUSTER_YAML } from "./keys";
import { readLoadBalancer } from "./load-balancer";
import { type FilePool, readPools } from "./pools";
import { type Setting, SettingsReader } from "./settings-reader";
import { ValuesFile } from "./values-file";
import { UnreadableFile } from "./yaml-source";

/** A `vcluster.yaml`, in a cluster's terms. `values` are those that are left for the chart. */
export interface VClusterYaml extends LocatedValues {
  readonly path: string;
  readonly settings: readonly Setting[];
  /** If its Service is internal only by default: what the file would have to say for a public one. */
  readonly internalWithout?: string;
  readonly pools: readonly FilePool[];
  /** What the engine took of it for every node. */
  readonly nodeOptions?: NodeOptions;
}

/** An engine's turn at the values that the cluster's own settings leave. */
export type EngineReader = (reader: SettingsReader, hasPools: boolean) => NodeOptions | undefined;

/** Reads a file, or refuses it with the line of each problem. */
export function readVClusterYaml(scope: IConstruct, path: string, readRest: EngineReader): VClusterYaml {
  const file = open(scope, path);
  const locate: Locate = (place) => file.locate(place);
  refuse(
    scope,
    explain(
      formatProblems((place) => file.has(place)),
      locate,
    ),
  );
  const faults = explain(file.problems, locate);
  // A fault in that very section may be all that hides the switch.
  const hidden = explain(file.problems).some((fault) => fault.includes("privateNodes"));
  refuse(scope, [...faults, ...(hidden ? [] : explain(sharedNodesProblems(file.values), locate))]);

  const reader = new SettingsReader(file.values, locate);
  readClusterSettings(reader);
  const internalWithout = readLoadBalancer(reader);
  const pools = readPools(reader);
  const nodeOptions = readRest(reader, pools.length > 0);
  refuse(scope, explain(reader.problems, locate));
  return { path, values: reader.values, locate, settings: reader.settings, internalWithout, pools, nodeOptions };
}

function open(scope: IConstruct, path: string): ValuesFile {
  try {
    return new ValuesFile(path, VCLUSTER_YAML);
  } catch (error) {
    throw error instanceof UnreadableFile ? new ConfigError(scope, error.message) : error;
  }
}
