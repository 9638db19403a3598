import type { IConstruct } from "constructs";
import { ConfigError, refuse } from "../core/errors";
import { type LocatedValues, type Locate, explain } from "../core/value-path";
import type { NodeOptions } from "../nodes/node-options";
import { readClusterSettings } from "./cluster-settings";
import { VCLUSTER_YAML } from "./keys";
import { readLoadBalancer } from "./load-balancer";
import { type FilePool, readPools } from "./pools";
import { Reading, type Setting } from "./reading";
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

  const reading = new Reading(file.values, locate);
  readClusterSettings(reading);
  readLoadBalancer(reading);
  const pools = readPools(reading);
  const nodeOptions = engine.hasChart ? undefined : readWithoutChart(reading, pools.length > 0);
  refuse(scope, explain(reading.problems, locate));
  return { values: reading.values, locate, settings: reading.settings, pools, nodeOptions };
}

function open(scope: IConstruct, path: string): ValuesFile {
  try {
    return new ValuesFile(path, VCLUSTER_YAML);
  } catch (error) {
    throw error instanceof UnreadableFile ? new ConfigError(scope, error.message) : error;
  }
}
