/** A cluster's settings, in the chart's words. */
import { Token } from "cdktf";
import { AUTO_NODE } from "../../core/names";
import { type Problem, type Values, hasContent, merge, nest, problemIf, valueAt } from "../../core/value-path";
import { KUBERNETES_RELEASES } from "../../core/versions";
import { authenticationFlags } from "../authentication";
import type { ControlPlaneSettings } from "../types";
import { imageValues } from "./images";
import { POD_PORT, podLabels } from "./layout";
import { chosenStores } from "./rules";

/** A value that follows from the cluster, with what to do instead of setting it. `undefined` is left to the user. */
export type Fixed = readonly [path: string, value: unknown, instead: string];

const K8S = "controlPlane.distro.k8s";
const STATEFUL_SET = "controlPlane.statefulSet";
const UPGRADED = "privateNodes.autoUpgrade.nodeSelector";
const ZONE = "topology.kubernetes.io/zone";

export function fixedValues(settings: ControlPlaneSettings, endpoint: string): Fixed[] {
  const { dns, cloudController, defaultStorageClass, podCidr, serviceCidr } = settings;
  const { upstreams, stubZones, externalZone, corefile } = dns.given;
  const ownCorefile = [upstreams, stubZones, externalZone, corefile].some((it) => it !== undefined);
  const needed = "The endpoint relies on it, so remove it";
  return [
    ["privateNodes.enabled", true, "This engine always uses Private Nodes, so remove it"],
    ["networking.podCIDR", podCidr, "Set podCidr on the cluster"],
    ["networking.serviceCIDR", serviceCidr, "Set serviceCidr on the cluster"],
    ["networking.advanced.clusterDomain", dns.clusterDomain, "Set dns.clusterDomain on the cluster"],
    ["deploy.cni.flannel.enabled", settings.cni === "flannel", "Set cni on the cluster"],
    ["controlPlane.endpoint", endpoint, "For a name of your own, set endpoint.domain on the cluster"],
    ["controlPlane.service.enabled", true, needed],
    ["controlPlane.proxy.port", POD_PORT, needed],
    ["controlPlane.coredns.overwriteConfig", ownCorefile ? dns.corefile : undefined, "Set dns.corefile on the cluster"],
    [
      "controlPlane.advanced.cloudControllerManager.enabled",
      cloudController ? false : undefined,
      "Two cloud controllers would fight over nodes: set cloudController to false on the cluster",
    ],
    [
      "deploy.localPathProvisioner.enabled",
      defaultStorageClass ? false : undefined,
      "Its StorageClass would be a second default: set ebsCsi to false on the cluster",
    ],
    ...imageValues(settings),
  ];
}

/** What the user's values may replace. */
export function defaultValues(settings: ControlPlaneSettings, given: Values): Values {
  const { namespace, endpoint, highAvailability } = settings;
  const nodeSelectorTerms = [{ operator: "In", values: endpoint.zoneNames }, { operator: "DoesNotExist" }].map(
    (zones) => ({ matchExpressions: [{ key: ZONE, ...zones }] }),
  );
  const placed = {
    scheduling: {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    },
    persistence: { volumeClaim: { storageClass: namespace.host.storageClass } },
  };
  return merge(
    nest(`${K8S}.image.tag`, `v${KUBERNETES_RELEASES[settings.kubernetesVersion].version}`),
    nest(STATEFUL_SET, placed),
    namespace.host.storageClass === undefined
      ? {}
      : nest("controlPlane.backingStore.etcd.deploy.statefulSet.persistence", placed.persistence),
    nest("exportKubeConfig.server", endpoint.url),
    // Node pools are upgraded by replacing their instances, which an upgrade in place would get in the way of.
    valueAt(given, UPGRADED) ? {} : nest(UPGRADED, { [AUTO_NODE]: "true" }),
    highAvailability ? highlyAvailable(namespace.name, given) : {},
  );
}

function highlyAvailable(name: string, given: Values): Values {
  const budget = "controlPlane.advanced.podDisruptionBudget";
  const spread = [ZONE, "kubernetes.io/hostname"].map((topologyKey) => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: podLabels(name) },
  }));
  return merge(
    nest(STATEFUL_SET, { highAvailability: { replicas: 3 }, scheduling: { topologySpreadConstraints: spread } }),
    chosenStores(given).length === 0 ? nest("controlPlane.backingStore.etcd.embedded.enabled", true) : {},
    valueAt(given, budget) ? {} : nest(budget, { enabled: true, maxUnavailable: 1 }),
  );
}

export function apiServerFlags(settings: ControlPlaneSettings): string[] {
  if (settings.oidc === undefined && settings.serviceAccountIssuer === undefined) return [];
  return authenticationFlags(settings, `https://kubernetes.default.svc.${settings.dns.clusterDomain}`);
}

/** Where the user's values say otherwise than the cluster. */
export function contradictions(settings: ControlPlaneSettings, fixed: readonly Fixed[], given: Values): Problem[] {
  const at = (path: string): unknown => valueAt(given, path);
  const show = (value: unknown): string => (Token.isUnresolved(value) ? "another value" : JSON.stringify(value));
  const differs = ([path, value, instead]: Fixed): Problem[] =>
    problemIf(
      value !== undefined && hasContent(at(path)) && at(path) !== value,
      path,
      `is ${show(at(path))}, but the cluster needs ${show(value)}. ${instead}.`,
    );
  const { kubernetesVersion, serviceCidr } = settings;
  const ownFlags = (path: string, flags: readonly string[]): Problem[] => {
    const names = flags.map((flag) => flag.split("=")[0]);
    return [at(path) ?? []]
      .flat()
      .flatMap((flag, index) =>
        problemIf(
          names.includes(String(flag).split("=")[0]),
          [...path.split("."), index],
          "is a flag that follows from the cluster's own settings. Change those, and remove it.",
        ),
      );
  };
  const replicas = `${STATEFUL_SET}.highAvailability.replicas`;
  return [
    ...fixed.flatMap(differs),
    ...differs(["serviceCIDR", serviceCidr, "Set serviceCidr on the cluster"]),
    ...differs(["controlPlane.proxy.bindAddress", "0.0.0.0", "Remove it"]),
    ...[`${K8S}.version`, `${K8S}.image.tag`].flatMap((path) =>
      problemIf(
        hasContent(at(path)) && !String(at(path)).startsWith(`v${kubernetesVersion}.`),
        path,
        `is ${show(at(path))}, but the cluster and its nodes run ${kubernetesVersion}. ` +
          `Write a release like "v${kubernetesVersion}.0", or set kubernetesVersion on the cluster.`,
      ),
    ),
    ...ownFlags(`${K8S}.apiServer.extraArgs`, ["--service-cluster-ip-range", ...apiServerFlags(settings)]),
    ...ownFlags(`${K8S}.controllerManager.extraArgs`, ["--service-cluster-ip-range", "--cluster-cidr"]),
    ...problemIf(
      at("controlPlane.service.spec.type") === "LoadBalancer",
      "controlPlane.service.spec.type",
      "would make a second load balancer. Remove it, and shape the cluster's own with endpoint.",
    ),
    ...["ports", "selector"].flatMap((field) => {
      const path = `controlPlane.service.spec.${field}`;
      return problemIf(
        hasContent(at(path)),
        path,
        "would part the Service from the cluster's own programs. Remove it.",
      );
    }),
    ...problemIf(
      hasContent(at("experimental.virtualClusterKubeConfig")),
      "experimental.virtualClusterKubeConfig",
      "would replace the cluster's authorities. Set certificates on the cluster.",
    ),
    ...problemIf(
      settings.highAvailability && !Token.isUnresolved(at(replicas)) && Number(at(replicas)) < 2,
      replicas,
      "is below 2, but the cluster has highAvailability. Remove one of the two.",
    ),
  ];
}
