/** The settings of the nested engine. */
export interface NestedOptions {
  /**
   * The size of each etcd volume. The database may fill a quarter of it, up to 8 GiB. It can grow, and cannot shrink.
   * @default 8
   */
  readonly storageGiB?: number;
  /**
   * What the API server asks of the host.
   * @default { cpu: "250m", memory: "512Mi" }
   */
  readonly apiServerRequests?: {
    /** Like `"500m"` or `"2"`. */
    readonly cpu: string;
    /** Like `"4Gi"`. */
    readonly memory: string;
  };
  /**
   * More flags for the API server, by name without the dashes. One of the same name as ours replaces it.
   * @default - none
   */
  readonly apiServerFlags?: Readonly<Record<string, string>>;
  /**
   * An `audit.k8s.io/v1` Policy for the audit log, which is the API server's standard output, or `false` for no log.
   * @default - who did what to which object, without the object's content
   */
  readonly auditPolicy?: object | false;
  /**
   * Lets a Prometheus on the host scrape the control plane and the keeper, and puts alert rules in the ConfigMap
   * `alert-rules`.
   * @default - nothing outside the cluster's namespace can reach its metrics
   */
  readonly metrics?: {
    /** The namespace on the host that Prometheus runs in. Its pods may reach the metrics ports. */
    readonly prometheusNamespace: string;
    /**
     * Adds a PodMonitor and a PrometheusRule, with the labels that your Prometheus selects by. The host needs the
     * Prometheus Operator.
     * @default - none
     */
    readonly podMonitor?: {
      /**
       * Their labels.
       * @default - none
       */
      readonly labels?: Readonly<Record<string, string>>;
    };
  };
}
