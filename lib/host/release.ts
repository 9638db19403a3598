import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import type { KubernetesObject } from "../contracts/objects";
import { packageAsset } from "../core/package-asset";
import { json } from "../core/terraform";
import type { IHostCluster } from "./types";

export interface ReleaseProps extends Omit<ReleaseConfig, "provider" | "values"> {
  readonly host: IHostCluster;
  readonly namespace: string;
  /** Plain data, which is read at synth. */
  readonly values: object;
}

/** A Helm release on a host. */
export function release(scope: Construct, id: string, { host, values, ...config }: ReleaseProps): Release {
  return new Release(scope, id, {
    provider: host.helm,
    values: [json(values)],
    maxHistory: 3,
    // Takes over a release that an interrupted deploy made but did not record.
    upgradeInstall: true,
    ...config,
  });
}

/** The chart and values of a release that installs just these objects. */
export function chartOf(
  scope: Construct,
  objects: readonly KubernetesObject[],
): Pick<ReleaseProps, "chart" | "values"> {
  return { chart: `./${packageAsset(scope, "lib/host/chart")}`, values: { objects } };
}
