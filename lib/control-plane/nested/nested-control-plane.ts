import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { integerProblem, refuse, requireLiterals } from "../../core/errors";
import type { KubernetesObject } from "../../core/kubernetes";
import { API_PORT } from "../../endpoint/types";
import { literalArgument } from "../../host/pod-template";
import { FORWARDER_ADDRESS } from "../node-forward";
import type { AdminAccess, ControlPlaneSettings, IControlPlane, NodeForward } from "../types";
import { ApiClients, apiServerUrl } from "./api-client";
import { ApiServer } from "./api-server";
import { controllerManager, csrApprover, scheduler } from "./controllers";
import { Etcd } from "./etcd";
import { API_SERVER_PORT, KONNECTIVITY_PORT } from "./layout";
import { API_SERVICE_ENDPOINTS } from "./objects/api-service";
import { bootstrapObjects } from "./objects/bootstrap";
import { coreDnsObjects } from "./objects/core-dns";
import { flannelObjects } from "./objects/flannel";
import { konnectivityObjects } from "./objects/konnectivity-agent";
import { kubeProxyObjects } from "./objects/kube-proxy";
import { KUBELET_ACCESS } from "./objects/kubelet-access";

export interface NestedOptions {
  /**
   * The size of etcd's volume.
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
  public readonly etcd: Etcd;
  public readonly apiServer: ApiServer;

  constructor(scope: Construct, id: string, settings: ControlPlaneSettings, options: NestedOptions) {
    super(scope, id);
    const { namespace } = settings;
    const { storageGiB = 8, apiServerFlags = {} } = options;
    requireLiterals(this, { apiServerFlags });
    refuse(this, [
      integerProblem("storageGiB", storageGiB, 1, 1024),
      ...Object.keys(apiServerFlags).map(
        (flag) =>
          !/^[a-z][a-z0-9-]*$/.test(flag) &&
          `apiServerFlags has "${flag}". Give a flag's name without its dashes, like "feature-gates".`,
      ),
    ]);

    const pki = settings.certificates.bind(this, "pki", namespace);
    const clients = new ApiClients(this, namespace, pki);
    this.etcd = new Etcd(this, "etcd", { ...settings, pki, storageGiB });
    this.apiServer = new ApiServer(this, "api-server", {
      ...settings,
      pki,
      clients,
      etcd: this.etcd,
      requests: options.apiServerRequests,
      extraFlags: Object.fromEntries(Object.entries(apiServerFlags).map(([flag, it]) => [flag, literalArgument(it)])),
    });
    const props = { ...settings, pki, clients, apiServer: this.apiServer };
    this.ready = [controllerManager, scheduler, csrApprover].map((controller) => controller(this, props).resource);
    this.admin = {
      server: apiServerUrl(namespace),
      secret: pki.issue("admin", {
        authority: "cluster",
        commonName: "virtual-clusters:keeper",
        organization: "system:masters",
        usages: ["client"],
      }),
      keys: { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" },
    };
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
