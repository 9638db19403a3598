import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { NodeForward } from "../../contracts/handoff";
import type { KubernetesObject } from "../../contracts/objects";
import { API_PORT, FORWARDER_ADDRESS } from "../../contracts/ports";
import { integerProblem, refuse } from "../../core/errors";
import { userFlags } from "../../workloads/flags";
import { adminAccess } from "../admin-access";
import { createPki } from "../pki-host";
import type { Snapshots } from "../snapshots";
import type { AdminAccess, ControlPlaneSettings, IControlPlane, Upkeep } from "../types";
import { ApiClients, apiServerUrl } from "./api-client";
import { ApiServer } from "./api-server";
import { DEFAULT_AUDIT_POLICY } from "./audit";
import { controllerManager, scheduler } from "./controllers";
import { Etcd } from "./etcd";
import { KonnectivityServer } from "./konnectivity-server";
import { API_SERVER_PORT, KONNECTIVITY_PORT } from "./layout";
import { Metrics } from "./metrics";
import { API_SERVICE_ENDPOINTS } from "./objects/api-service";
import { bootstrapObjects } from "./objects/bootstrap";
import { coreDnsObjects } from "./objects/core-dns";
import { flannelObjects } from "./objects/flannel";
import { konnectivityObjects } from "./objects/konnectivity-agent";
import { kubeProxyObjects } from "./objects/kube-proxy";
import { KUBELET_ACCESS } from "./objects/kubelet-access";
import type { NestedOptions } from "./options";
import { etcdSnapshots } from "./snapshots";

/** Upstream Kubernetes and etcd as pods in the cluster's namespace on the host. */
export class NestedControlPlane extends Construct implements IControlPlane {
  public readonly admin: AdminAccess;
  public readonly objects: readonly KubernetesObject[];
  public readonly upkeep: Upkeep;
  public readonly ready: readonly ITerraformDependable[];
  public readonly nodeForwards: readonly NodeForward[] = [
    { address: FORWARDER_ADDRESS, port: API_SERVER_PORT, endpointPort: API_PORT },
    { address: FORWARDER_ADDRESS, port: KONNECTIVITY_PORT, endpointPort: KONNECTIVITY_PORT },
  ];
  public readonly snapshots: () => Snapshots;
  public readonly resources: IControlPlane["resources"];

  constructor(scope: Construct, id: string, settings: ControlPlaneSettings, options: NestedOptions) {
    super(scope, id);
    const { namespace, endpoint, images, kubernetesVersion, podCidr, serviceCidr, highAvailability } = settings;
    const { storageGiB = 8, auditPolicy = DEFAULT_AUDIT_POLICY } = options;
    refuse(this, [
      integerProblem("storageGiB", storageGiB, 1, 1024),
      auditPolicy !== false &&
        !(Object(auditPolicy).kind === "Policy" && Object(auditPolicy).rules?.length > 0) &&
        'auditPolicy is not a Policy with rules. Give { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [...] }, or false.',
    ]);

    const replicas = highAvailability ? 2 : 1;
    const pki = createPki(this, settings);
    const clients = new ApiClients(this, namespace, pki);
    const etcd = new Etcd(this, "etcd", {
      namespace,
      pki,
      images,
      startsFromBackup: settings.startsFromBackup,
      members: highAvailability ? 3 : 1,
      storageGiB,
    });
    const apiServer = new ApiServer(this, "api-server", {
      namespace,
      endpoint,
      pki,
      etcd,
      replicas,
      serviceCidr,
      auditPolicy,
      image: images.apiServer,
      clusterDomain: settings.dns.clusterDomain,
      authentication: settings.authentication,
      sealedPolicy: settings.sealedPolicy,
      requests: options.apiServerRequests,
      extraFlags: userFlags(this, "apiServerFlags", options.apiServerFlags),
    });
    if (options.metrics) new Metrics(this, "metrics", namespace, pki, options.metrics);
    const components = { namespace, images, podCidr, serviceCidr, replicas, pki, clients, apiServer };
    const controllers = {
      "controller-manager": controllerManager(this, components).resource,
      scheduler: scheduler(this, components).resource,
    };
    const tunnel = new KonnectivityServer(this, "konnectivity", {
      namespace,
      endpoint,
      clients,
      replicas,
      image: images.konnectivityServer,
      proxyClient: apiServer.proxyClient,
    });
    const last = { ...controllers, konnectivity: tunnel.workload.resource };

    this.ready = Object.values(last);
    this.resources = { etcd: etcd.workload.resource, "api-server": apiServer.workload.resource, ...last };
    this.snapshots = () =>
      etcdSnapshots({ pki, etcd, apiServer, cluster: { kubernetesVersion, podCidr, serviceCidr } });
    this.admin = adminAccess(pki, apiServerUrl(namespace));
    const kubeletCertificates = {
      reservedNames: [...endpoint.certificateNames, "localhost"],
      reservedCidrs: [serviceCidr, podCidr, `${FORWARDER_ADDRESS}/32`, "127.0.0.0/8"],
    };
    this.upkeep = { ...etcd.upkeep, chores: { ...etcd.upkeep.chores, kubeletCertificates } };
    this.objects = [
      API_SERVICE_ENDPOINTS,
      KUBELET_ACCESS,
      ...bootstrapObjects(settings),
      ...kubeProxyObjects(settings),
      ...konnectivityObjects(settings),
      ...coreDnsObjects(settings),
      ...(settings.cni === "flannel" ? flannelObjects(settings) : []),
    ];
  }
}
