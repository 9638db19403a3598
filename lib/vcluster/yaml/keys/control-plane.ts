import { each, extend, list, section } from "../shape";
import { IMAGE, JOIN_NODE, METADATA, REQUIREMENTS, RESOURCES, SWITCH } from "./common";

const SECURITY = section("podSecurityContext{*} containerSecurityContext{*}");
const CLAIM = section("enabled? accessModes[] retentionPolicy size storageClass");
const PERSISTENCE = section("volumeClaimTemplates[{*}] addVolumes[{*}]", {
  volumeClaim: CLAIM,
  addVolumeMounts: list(section("name readOnly? mountPath subPath mountPropagation subPathExpr")),
});
const STATEFUL_SET = extend(METADATA, "enableServiceLinks? imagePullPolicy env[{*}]", {
  image: IMAGE,
  resources: RESOURCES,
  pods: METADATA,
  security: SECURITY,
  persistence: PERSISTENCE,
  highAvailability: section("replicas#"),
  scheduling: section(
    "nodeSelector{*} affinity{*} tolerations[{*}] priorityClassName podManagementPolicy topologySpreadConstraints[*]",
  ),
});
const PROBE = section("enabled? failureThreshold# timeoutSeconds# periodSeconds#");
const DATABASE = section("enabled? dataSource identityProvider keyFile certFile caFile extraArgs[]");
const ACCOUNT = extend(METADATA, "enabled? name", { imagePullSecrets: list(section("name")) });

export const CONTROL_PLANE = section("endpoint", {
  distro: section("", {
    k8s: section("enabled? version imagePullPolicy env[{*}] resources{*} securityContext{*}", {
      image: IMAGE,
      ...each("apiServer controllerManager scheduler", section("enabled? command[] extraArgs[]")),
    }),
  }),
  standalone: section("enabled? dataDir advertiseAddress", {
    autoNodes: section("provider quantity#", { nodeTypeSelector: REQUIREMENTS }),
    joinNode: extend(JOIN_NODE, "enabled?"),
  }),
  backingStore: section("", {
    etcd: section("", {
      embedded: section("enabled? migrateFromDeployedEtcd? snapshotCount# extraArgs[]"),
      external: section("enabled? endpoint", { tls: section("caFile certFile keyFile") }),
      deploy: section("enabled?", {
        statefulSet: extend(STATEFUL_SET, "enabled? extraArgs[]"),
        service: section("enabled? annotations{}"),
        headlessService: section("annotations{}"),
      }),
    }),
    database: section("", { embedded: DATABASE, external: extend(DATABASE, "connector") }),
  }),
  coredns: section("enabled? embedded? overwriteConfig overwriteManifests priorityClassName", {
    security: SECURITY,
    service: extend(METADATA, "spec{*}"),
    deployment: extend(
      METADATA,
      "image replicas# nodeSelector{} affinity{*} tolerations[{*}] topologySpreadConstraints[*]",
      { resources: RESOURCES, pods: METADATA },
    ),
  }),
  proxy: section("bindAddress port# extraSANs[]"),
  hostPathMapper: section("enabled? central?"),
  ingress: extend(METADATA, "enabled? host pathType spec{*}"),
  tlsRoute: extend(METADATA, "enabled? apiVersion host parentRefs[{*}] spec{*}"),
  service: extend(METADATA, "enabled? spec{*} kubeletNodePort# httpsNodePort#"),
  serviceMonitor: extend(METADATA, "enabled?"),
  statefulSet: extend(
    STATEFUL_SET,
    "workingDir command[] args[] dnsPolicy initContainers[*] sidecarContainers[*] runtimeClassName",
    {
      highAvailability: section("replicas# leaseDuration# renewDeadline# retryPeriod#"),
      persistence: extend(PERSISTENCE, "dataVolume[{*}] binariesVolume[{*}]", {
        volumeClaim: extend(CLAIM, "enabled??"),
      }),
      probes: section("", {
        livenessProbe: extend(PROBE, "initialDelaySeconds#"),
        ...each("readinessProbe startupProbe", PROBE),
      }),
      dnsConfig: section("nameservers[] searches[]", { options: list(section("name value")) }),
      hostAliases: list(section("ip hostnames[]")),
    },
  ),
  advanced: section("defaultImageRegistry", {
    ...each("virtualScheduler cloudControllerManager", SWITCH),
    ...each("serviceAccount workloadServiceAccount", ACCOUNT),
    headlessService: METADATA,
    globalMetadata: section("annotations{}"),
    registry: section("enabled? anonymousPull? config*"),
    kubeVip: section("enabled? interface gateway"),
    podDisruptionBudget: section("enabled? minAvailable* maxUnavailable* unhealthyPodEvictionPolicy"),
    konnectivity: section("", {
      server: section("enabled? extraArgs[]"),
      agent: section(
        "enabled? replicas# image imagePullPolicy nodeSelector{} priorityClassName tolerations[*] extraEnv[*] extraArgs[]",
      ),
    }),
  }),
});
