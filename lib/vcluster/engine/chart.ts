import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { type KubernetesVersion, VCLUSTER_CHART, minorOf } from "../../contracts/versions";
import { refuse, requireLiterals } from "../../core/errors";
import { text } from "../../core/terraform";
import type { ChartOptions } from "../options";

/** The arguments of a Helm release that say which chart it installs. */
export function chartSource(
  scope: Construct,
  { path, repository, version }: ChartOptions,
  kubernetes: KubernetesVersion,
): { chart: string; repository?: string; version?: string } {
  if (path === undefined) {
    // What another release of the chart supports is not known here.
    if ((version ?? VCLUSTER_CHART.version) === VCLUSTER_CHART.version) refuse(scope, [unsupported(kubernetes)]);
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

function unsupported(kubernetes: KubernetesVersion): string | false {
  const { version, kubernetes: minors } = VCLUSTER_CHART;
  return (
    !minors.includes(minorOf(kubernetes)) &&
    `kubernetesVersion is "${kubernetes}", and vCluster ${version} supports only ${minors.join(", ")}. ` +
      "Use one of those, name a chart.version that supports it, or use ControlPlane.nested()."
  );
}
