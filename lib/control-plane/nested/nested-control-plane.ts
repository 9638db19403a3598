import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { KubernetesObject } from "../../contracts/objects";
import { API_PORT, FORWARDER_ADDRESS, type NodeForward } from "../../contracts/ports";
import { integerProblem, refuse } from "../../core/errors";
import { userFlags } from "../../workloads/flags";
import { adminAccess } from "../admin-access";
import { bindPki } from "../pki-host";
import type { Snapshots } from "../snapshots";
import type { AdminAccess, ControlPlaneSettings, IControlPlane } from "../types";
import { ApiClients, apiServerUrl } from "./api-client";
import { ApiServer } from "./api-server";
import { DEFAULT_AUDIT_POLICY } from "./audit";
import { controllerManager, csrApprover, scheduler } from "./controllers";
import { Etcd } from "./etcd";
import { KonnectivityServer } from "./konnectivity-server";
import { API_SERVER_PORT, KONNECTIVITY_PORT } from "./layout";
import { Metrics, type MetricsOptions } from "./metrics";
import { API_SERVICE_ENDPOINTS } from "./objects/api-service";
import { bootstrapObjects } from "./objects/bootstrap";
import { coreDnsObjects } from "./objects/core-dns";
import { flannelObjects } from "./objects/flannel";
import { konnectivityObjects } from "./objects/konnectivity-agent";
import { kubeProxyObjects } from "./objects/kube-proxy";
import { KUBELET_ACCESS } from "./objects/kubelet-access";
import { etcdSnapshots } from "./snapshots";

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
  readonly apiServerRequests?: { readonly cpu: string; readonly memory: string };
  /** More flags for the API server, by name without the dashes. One of the same name as ours replaces it. */
  readonly apiServerFlags?: Readonly<Record<string, string>>;
  /**
   * An `audit.k8s.io/v1` Policy for the audit log, which is the API server's standard output, or `false` for no log.
   * @default - who did what to which object, without the object's content
   */
  readonly auditPolicy?: object | false;
  /** @default - nothing outside the cluster's namespace can reach its metrics */
  readonly metrics?: MetricsOptions;
}

/** Upstream Kubernetes and etcd as pods in the cluster's namespace on the host. */
export class NestedControlPlane extends Construct implements IControlPlane {
  public readonly admin: AdminAccess;
  public readonly objects: readonly KubernetesObject[];
  public readonly ready: readonly ITerraformDependable[];
  public readonly nodeForwards: readonly NodeForward[] = [
    { address: FORWARDER_ADDRESS, port: API_SERVER_PORT, endpointPort: API_PORT },
    { address: FORWARDER_ADDRESS, port: KONNECTIVITY_PORT, endpointPort: KONNECTIVITY_PORT },
  ];
  public readonly snapshots: () => Snapshots;
  public readonly etcd: Etcd;
  public readonly apiServer: ApiServer;

  constructor(scope: Construct, id: string, settings: ControlPlaneSettings, options: NestedOptions) {
    super(scope, id);
    const { namespace } = settings;
    const { storageGiB = 8, auditPolicy = DEFAULT_AUDIT_POLICY } = options;
    refuse(this, [
      integerProblem("storageGiB", storageGiB, 1, 1024),
      auditPolicy !== false &&
        !(Object(auditPolicy).kind === "Policy" && Object(auditPolicy).rules?.length > 0) &&
        'auditPolicy is not a Policy with rules. Give { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [...] }, or false.',
    ]);

    const pki = bindPki(this, settings);
    const clients = new ApiClients(this, namespace, pki);
    this.etcd = new Etcd(this, "etcd", { ...settings, pki, storageGiB });
    this.apiServer = new ApiServer(this, "api-server", {
      ...settings,
      pki,
      etcd: this.etcd,
      requests: options.apiServerRequests,
      auditPolicy,
      extraFlags: userFlags(this, "apiServerFlags", options.apiServerFlags),
    });
    this.snapshots = () => etcdSnapshots({ ...settings, pki, etcd: this.etcd, apiServer: this.apiServer });
    if (options.metrics) new Metrics(this, "metrics", namespace, pki, options.metrics);
    const props = { ...settings, pki, clients, apiServer: this.apiServer };
    const controllers = [controllerManager, scheduler, csrApprover].map((controller) => controller(this, props));
    const tunnel = new KonnectivityServer(this, "konnectivity", {
      ...settings,
      clients,
      proxyClient: this.apiServer.proxyClient,
    });
    this.ready = [...controllers, tunnel.workload].map(({ resource }) => resource);
    this.admin = adminAccess(pki, apiServerUrl(namespace));
    this.objects = [
      API_SERVICE_ENDPOINTS,
      ...KUBELET_ACCESS,
      ...bootstrapObjects(settings),
      ...kubeProxyObjects(settings),
      ...konnectivityObjects(settings),
      ...coreDnsObjects(settings),
      ...(settings.cni === "flannel" ? flannelObjects(settings) : []),
    ];
  }
}
