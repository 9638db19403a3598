import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../../core/errors";
import { text } from "../../core/terraform";
import { VCLUSTER_CHART } from "../../core/versions";
import type { ChartOptions } from "./options";

/** The arguments of a Helm release that say which chart it installs. */
export function chartSource(
  scope: Construct,
  { path, repository, version }: ChartOptions,
): { chart: string; repository?: string; version?: string } {
  if (path === undefined) {
    return {
      chart: VCLUSTER_CHART.name,
      repository: text(repository ?? VCLUSTER_CHART.repository),
      version: text(version ?? VCLUSTER_CHART.version),
    };
  }
  requireLiterals(scope, { "chart.path": path });
  refuse(scope, [
    !existsSync(path) && `chart.path "${resolve(path)}" does not exist. Give a chart's folder or archive.`,
    (repository ?? version) !== undefined &&
      "chart has a path beside a repository or version. Keep the path, or those.",
  ]);
  // Copied into the stack's output, so that a saved plan can be applied on another machine.
  return { chart: `./${new TerraformAsset(scope, "chart", { path: resolve(path) }).path}` };
}
