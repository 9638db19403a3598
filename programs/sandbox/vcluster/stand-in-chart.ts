import { VCLUSTER_CHART } from "../../../lib/contracts/versions";

interface Releases {
  resource?: { helm_release?: Record<string, { chart?: string; repository?: string; version?: string }> };
}

/** A sandbox reaches no chart repository, so a release of vCluster's chart gets the stand-in in that folder. */
export function useStandInChart(configuration: object, folder: string): void {
  for (const release of Object.values((configuration as Releases).resource?.helm_release ?? {})) {
    if (release.chart !== VCLUSTER_CHART.name || release.repository === undefined) continue;
    Object.assign(release, { chart: folder, repository: undefined, version: undefined });
  }
}
