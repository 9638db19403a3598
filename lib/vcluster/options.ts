import type { Values } from "../core/value-path";

export interface VClusterOptions {
  /** @default - the Platform on the host, which is given a key for this cluster */
  readonly platform?: PlatformOptions;
  /**
   * The chart's values, as in a `vcluster.yaml`. One that contradicts the cluster's own settings is refused.
   * Helm shows them in plans.
   */
  readonly values?: Values;
  /** @default - the pinned release, from vCluster's repository */
  readonly chart?: ChartOptions;
}

/** A chart in a repository, or a folder or archive on this machine. */
export type ChartOptions =
  | { readonly repository?: string; readonly version?: string; readonly path?: undefined }
  | { readonly path: string; readonly repository?: undefined; readonly version?: undefined };

/** The vCluster Platform, which licenses Private Nodes. */
export interface PlatformOptions {
  /**
   * A key that you made, for a Platform anywhere. It is kept in Terraform's state; to avoid that, put it in a Secret
   * on the host and name that in the values, under `platform.apiKey`.
   */
  readonly accessKey?: PlatformAccessKey;
  /** @default "default" */
  readonly project?: string;
  /** @default - `p-` and the project */
  readonly projectNamespace?: string;
  /**
   * Where the Platform runs.
   * @default "vcluster-platform"
   */
  readonly namespace?: string;
  /**
   * The Platform user who owns the key that is made for the cluster.
   * @default "admin"
   */
  readonly user?: string;
}

export interface PlatformAccessKey {
  /** The Platform's name, like `platform.example.org`. It must serve on port 443. */
  readonly host: string;
  readonly key: string;
  /** As PEM. @default - the public authorities */
  readonly caCertificate?: string;
}
