/** The parts that serve pods on the host's own nodes. Private Nodes use none, but files that began there name them. */
import { each, extend, list, map, section } from "../shape";
import { IMAGE, RESOURCES, SELECTOR, SWITCH } from "./common";

const PATCHES = list(
  section("!path expression reverseExpression", {
    reference: section("!apiVersion apiVersionPath !kind kindPath namePath namespacePath"),
    labels: section(""),
  }),
);
const KIND = section("enabled?", { patches: PATCHES });
const AUTO_KIND = extend(KIND, "enabled??");
const mappings = section("byName{}");
const selector = SELECTOR;
const NAMESPACE_POLICY = section("from", { selector });

export const SYNC = section("", {
  toHost: section("", {
    ...each("secrets configMaps", extend(KIND, "all?")),
    ...each(
      `ingresses services endpoints endpointSlices networkPolicies persistentVolumeClaims persistentVolumes
       volumeSnapshots volumeSnapshotContents storageClasses serviceAccounts podDisruptionBudgets priorityClasses
       resourceClaims resourceClaimTemplates`,
      KIND,
    ),
    pods: extend(
      KIND,
      "translateImage{} enforceTolerations[] useSecretsForSATokens? runtimeClassName priorityClassName",
      {
        rewriteHosts: section("enabled?", { initContainer: section("", { image: IMAGE, resources: RESOURCES }) }),
        hybridScheduling: section("enabled? hostSchedulers[]"),
      },
    ),
    gatewayApi: extend(KIND, "", {
      ...each("httpRoutes gateways tlsRoutes backendTLSPolicies", KIND),
      referenceGrants: AUTO_KIND,
    }),
    namespaces: extend(KIND, "mappingsOnly? extraLabels{}", { mappings }),
    customResources: map(extend(KIND, "!enabled? scope")),
  }),
  fromHost: section("", {
    ...each("events volumeSnapshotClasses", KIND),
    ...each("csiNodes csiDrivers csiStorageCapacities", AUTO_KIND),
    ...each("configMaps secrets", extend(KIND, "", { mappings })),
    ...each(
      "ingressClasses gatewayClasses runtimeClasses priorityClasses deviceClasses",
      extend(KIND, "", { selector }),
    ),
    storageClasses: extend(AUTO_KIND, "", { selector }),
    nodes: extend(KIND, "syncBackChanges? clearImageStatus?", { selector: section("all? labels{}") }),
    gateways: extend(KIND, "", {
      selector,
      mappings,
      allowedRoutes: section("", {
        defaultVirtualNamespacePolicy: NAMESPACE_POLICY,
        overrides: list(section("hostNamespace name allowedHostnames[]", { virtualNamespacePolicy: NAMESPACE_POLICY })),
      }),
      status: section("exposeAddresses?"),
      metadata: section("exposeSourceGateway?"),
      sanitize: section("certificateRefs? infrastructure?"),
    }),
    customResources: map(extend(KIND, "!enabled? !scope", { mappings })),
  }),
});

const apiService = section("", { service: section("name namespace port#") });
const STORES = section("enabled?", { selector });

export const INTEGRATIONS = section("", {
  metricsServer: section("enabled? nodes? pods?", { apiService }),
  kubeVirt: section("enabled?", {
    apiService,
    webhook: SWITCH,
    sync: section(
      "",
      each(
        `dataVolumes virtualMachines virtualMachineInstances virtualMachineInstanceMigrations virtualMachineClones
         virtualMachinePools`,
        SWITCH,
      ),
    ),
  }),
  externalSecrets: section("enabled? version", {
    webhook: SWITCH,
    sync: section("", {
      toHost: section("", { externalSecrets: section("", { selector }), stores: STORES }),
      fromHost: section("", { clusterStores: STORES }),
    }),
  }),
  certManager: section("enabled?", {
    sync: section("", {
      toHost: section("", each("certificates issuers", SWITCH)),
      fromHost: section("", { clusterIssuers: section("enabled?", { selector: section("labels{}") }) }),
    }),
  }),
  istio: section("enabled?", {
    sync: section("", { toHost: section("", each("destinationRules gateways virtualServices", SWITCH)) }),
  }),
  netris: section("enabled? connector", { kubeVip: section("serverCluster bridge ipRange") }),
  argoCD: section("enabled? connector"),
});
