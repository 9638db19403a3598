/** Every key of the pinned chart's values. A test holds this table to the chart's schema. */
import { TEXT, each, extend, list, map, section } from "../shape";
import { JOIN_NODE, METADATA, REQUIREMENTS, SELECTOR, SWITCH, TAINTS } from "./common";
import { CONTROL_PLANE } from "./control-plane";
import { INTEGRATIONS, SYNC } from "./shared-nodes";

// The chart takes a list of providers. Files for v0.28 and v0.29 have one map in its place, and their pools each
// name a `provider` and call the selector `requirements`.
const POOL = section("!name provider nodeLabels{} terminationGracePeriod profile", {
  ...each("nodeTypeSelector requirements", REQUIREMENTS),
  taints: TAINTS,
});
const PROVIDER = section("provider properties{}", {
  static: list(extend(POOL, "!quantity#")),
  dynamic: list(
    extend(POOL, "limits{} expireAfter weight#", {
      disruption: section("consolidateAfter consolidationPolicy", {
        budgets: list(section("nodes schedule duration")),
      }),
    }),
  ),
});

const PRIVATE_NODES = section("enabled? defaultProfile", {
  autoNodes: { type: "list", item: PROVIDER, orOneItem: true },
  joinNode: JOIN_NODE,
  kubelet: section("config{*}"),
  autoUpgrade: section(
    `enabled? image imagePullPolicy nodeSelector{} binariesPath cniBinariesPath concurrency#
     podSecurityContext{*} containerSecurityContext{*}`,
  ),
  vpn: section("enabled?", { nodeToNode: SWITCH }),
  daemon: section("enabled?", { controlPlaneLoadBalancer: section("enabled? kubeProxy? port#") }),
});

const DEPLOY = section("", {
  ...each("metricsServer volumeSnapshotController", SWITCH),
  kubeProxy: section(
    "enabled? image imagePullPolicy nodeSelector{} priorityClassName tolerations[*] extraEnv[*] extraArgs[] config{*}",
  ),
  cni: section("", { flannel: section("enabled? image initImage imagePullPolicy") }),
  localPathProvisioner: section("enabled? image imagePullPolicy nodePath"),
  metallb: section("enabled? controllerImage speakerImage", { ipAddressPool: section("addresses[] l2Advertisement?") }),
  ingressNginx: section("enabled? defaultIngressClass?"),
  argoCD: section("", {
    applications: list(section("name displayName target inline{*}", { template: section("name parameters{*}") })),
  }),
});

const NETWORKING = section("podCIDR serviceCIDR", {
  replicateServices: section("", each("toHost fromHost", list(section("from to")))),
  resolveDNS: list(
    section("hostname service namespace", { target: section("hostname ip hostService hostNamespace vClusterService") }),
  ),
  advanced: section("clusterDomain fallbackHostCluster?", { proxyKubelets: section("byHostname? byIP?") }),
});

const ports = list(section("protocol port* endPort#"));
const PEERS = list(
  section("", { ...each("podSelector namespaceSelector", SELECTOR), ipBlock: section("cidr except[]") }),
);
const TRAFFIC = section("", {
  ingress: list(section("", { ports, from: PEERS })),
  egress: list(section("", { ports, to: PEERS })),
});
const WEBHOOK = section(
  `name rules[*] failurePolicy matchPolicy namespaceSelector* objectSelector* sideEffects timeoutSeconds#
   admissionReviewVersions[] matchConditions[*]`,
  { clientConfig: section("url caBundle", { service: section("namespace name path port#") }) },
);
const WEBHOOKS = section("kind apiVersion", { metadata: extend(METADATA, "name"), webhooks: list(WEBHOOK) });

const POLICIES = section("podSecurityStandard", {
  networkPolicy: extend(METADATA, "enabled? fallbackDns", {
    controlPlane: TRAFFIC,
    workload: extend(TRAFFIC, "", { publicEgress: section("enabled? cidr except[]") }),
  }),
  resourceQuota: extend(METADATA, "enabled?? quota{*} scopeSelector{*} scopes[]"),
  limitRange: extend(METADATA, "enabled?? default{*} defaultRequest{*} max{*} min{*}"),
  centralAdmission: section("", {
    validatingWebhooks: list(WEBHOOKS),
    mutatingWebhooks: list(extend(WEBHOOKS, "", { webhooks: list(extend(WEBHOOK, "reinvocationPolicy")) })),
  }),
});

const MANIFESTS = section("manifests manifestsTemplate");
const CONTAINER = section("image ports[] volumes[] env[] args[]");

const EXPERIMENTAL = section("", {
  deploy: section("", {
    host: MANIFESTS,
    vcluster: extend(MANIFESTS, "", {
      helm: list(
        section("values timeout bundle", {
          chart: section("name repo insecure? version username password"),
          release: section("name namespace"),
        }),
      ),
    }),
  }),
  syncSettings: section("setOwner? hostMetricsBindAddress virtualMetricsBindAddress"),
  virtualClusterKubeConfig: section("kubeConfig serverCAKey serverCACert clientCAKey clientCACert requestHeaderCACert"),
  denyProxyRequests: list(
    section("name namespaces[] excludedUsers[]", {
      rules: list(section("apiGroups[] apiVersions[] resources[] scope operations[]")),
    }),
  ),
  proxy: section("", {
    customResources: map(section("enabled? accessResources", { targetVirtualCluster: section("!name project") })),
  }),
  docker: extend(CONTAINER, "enabled? network", {
    nodes: list(extend(CONTAINER, "name")),
    registryProxy: SWITCH,
    loadBalancer: section("enabled? forwardPorts?"),
  }),
  nodeMonitors: list(
    extend(METADATA, "name nodeSelector{} spec{*}", {
      endpoints: list(
        section("path extraRelabelings[{*}] metricsRelabelings[{*}] interval scrapeTimeout", {
          params: map(list(TEXT)),
        }),
      ),
    }),
  ),
});

const credential = section("secretName secretNamespace");
const SNAPSHOTS = section("schedule timezone", {
  retention: section("period# maxSnapshots#"),
  storage: section("type", {
    s3: section("url", { credential }),
    oci: section("repository username password", { credential }),
    azure: section("blobUrl", { credential }),
    container: section("path", { volume: section("name path") }),
  }),
});

const RULES = list(section("verbs[] apiGroups[] resources[] resourceNames[] nonResourceURLs[]"));
const PLUGIN = section(
  "name image imagePullPolicy command[] args[] config{*} resources{*} securityContext{*} volumeMounts[*]",
  { rbac: section("", each("role clusterRole", section("", { extraRules: RULES }))) },
);

const KUBECONFIG = section("context server insecure?", { serviceAccount: section("name namespace clusterRole") });
const ROLE = section("enabled? extraRules[{*}] overwriteRules[{*}]");

export const VCLUSTER_YAML = section("global* pro? serviceCIDR", {
  controlPlane: CONTROL_PLANE,
  privateNodes: PRIVATE_NODES,
  networking: NETWORKING,
  deploy: DEPLOY,
  policies: POLICIES,
  experimental: EXPERIMENTAL,
  plugins: map(PLUGIN),
  plugin: map(
    extend(
      PLUGIN,
      "version optional? workingDir env[*] envFrom[*] lifecycle{*} livenessProbe{*} readinessProbe{*} startupProbe{*}",
    ),
  ),
  sync: SYNC,
  integrations: INTEGRATIONS,
  exportKubeConfig: extend(KUBECONFIG, "", {
    secret: section("name namespace"),
    additionalSecrets: list(extend(KUBECONFIG, "name namespace")),
  }),
  rbac: section("", {
    role: ROLE,
    clusterRole: extend(ROLE, "enabled??"),
    enableVolumeSnapshotRules: section("enabled??"),
  }),
  platform: section("project", { apiKey: section("secretName namespace createRBAC?") }),
  snapshots: section("", { auto: SNAPSHOTS }),
  deletion: section("prevent?", { auto: section("afterInactivity") }),
  sleep: section("", {
    auto: section("afterInactivity schedule timezone", {
      exclude: section("", { selector: section("labels{}") }),
      wakeup: section("schedule"),
    }),
  }),
  telemetry: section("enabled? instanceCreator machineID platformUserID platformInstanceID"),
  logging: section("encoding"),
});
