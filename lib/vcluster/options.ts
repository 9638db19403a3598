/** The settings of the vCluster engine. */
export interface VClusterOptions {
  /**
   * The vCluster Platform, which licenses Private Nodes.
   * @default - the Platform on the host, which is given a key for this cluster
   */
  readonly platform?: {
    /**
     * A key that you made, for a Platform anywhere. It is kept in Terraform's state; to avoid that, put it in a Secret
     * on the host and name that in the values, under `platform.apiKey`.
     * @default - one is made for the cluster
     */
    readonly accessKey?: {
      /** The Platform's name, like `platform.example.org`. It must serve on port 443. */
      readonly host: string;
      /** The key itself. Give it as a sensitive variable. */
      readonly key: string;
      /** As PEM. @default - the public authorities */
      readonly caCertificate?: string;
    };
    /**
     * The Platform's project that the cluster belongs to.
     * @default "default"
     */
    readonly project?: string;
    /**
     * That project's namespace.
     * @default - `p-` and the project
     */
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
    /**
     * Lets vCluster reach the Platform on the host by its Service, and take any certificate. That is the only way to
     * one that has no `loftHost`.
     * @default false
     */
    readonly insecure?: boolean;
  };
  /**
   * The chart's values, as in a `vcluster.yaml`. One that contradicts the cluster's own settings is refused. Helm
   * shows them in plans.
   * @default - only those that follow from the cluster
   */
  readonly values?: Readonly<Record<string, unknown>>;
  /**
   * A chart in a repository, or a folder or archive on this machine.
   * @default - the pinned release, from vCluster's repository
   */
  readonly chart?: {
    /** The URL of a chart repository. @default - vCluster's */
    readonly repository?: string;
    /** The chart's version there. @default - the pinned one */
    readonly version?: string;
    /** A folder or archive, in place of the other two. @default - none */
    readonly path?: string;
  };
}

export type ChartOptions = NonNullable<VClusterOptions["chart"]>;
export type PlatformOptions = NonNullable<VClusterOptions["platform"]>;
