import type { IConstruct } from "constructs";
import { ConfigError, refuse } from "../../core/errors";
import { type LocatedValues, type Locate, explain } from "../../core/value-path";
import type { NodeOptions } from "../../nodes/node-options";
import { readClusterSettings } from "./cluster-settings";
import { VCLUSTER_YAML } from "./keys";
import { readLoadBalancer } from "./load-balancer";
import { type FilePool, readPools } from "./pools";
import { SettingsReader, type Setting } from "./settings-reader";
import { ValuesFile } from "./values-file";
import { readWithoutChart } from "./without-chart";
import { UnreadableFile } from "./yaml-source";

/** A `vcluster.yaml`, in a cluster's terms. `values` are those that are left for the chart. */
export interface VClusterYaml extends LocatedValues {
  readonly settings: readonly Setting[];
  readonly pools: readonly FilePool[];
  /** Without a chart, what the file says of every node. */
  readonly nodeOptions?: NodeOptions;
}

/** Reads a file, or refuses it with the line of each problem. */
export function readVClusterYaml(scope: IConstruct, path: string, engine: { hasChart: boolean }): VClusterYaml {
  const file = open(scope, path);
  const locate: Locate = (place) => file.locate(place);
  refuse(scope, explain(file.problems, locate));

  const reader = new SettingsReader(file.values, locate);
  readClusterSettings(reader);
  readLoadBalancer(reader);
  const pools = readPools(reader);
  const nodeOptions = engine.hasChart ? undefined : readWithoutChart(reader, pools.length > 0);
  refuse(scope, explain(reader.problems, locate));
  return { values: reader.values, locate, settings: reader.settings, pools, nodeOptions };
}

function open(scope: IConstruct, path: string): ValuesFile {
  try {
    return new ValuesFile(path, VCLUSTER_YAML);
  } catch (error) {
    throw error instanceof UnreadableFile ? new ConfigError(scope, error.message) : error;
  }
}
