/** A cluster's settings, in the chart's words. */
import { AUTO_NODE } from "../../contracts/tags";
import { releaseOf } from "../../contracts/versions";
import { authenticationFlags } from "../../control-plane/authentication";
import type { ControlPlaneSettings } from "../../control-plane/types";
import { type Values, hasContent, merge, nest, valueAt } from "../../core/value-path";
import { heapLimit, memoryLimitMiB, memoryQuantity } from "../../workloads/tenancy";
import { imageValues } from "./images";
import { DISRUPTION_BUDGET, type Fixed, K8S, POD_PORT, podLabels } from "./layout";
import { chosenStores, storeSwitch } from "./stores";

const STATEFUL_SET = "controlPlane.statefulSet";
const OWN_ETCD = "controlPlane.backingStore.etcd.deploy.statefulSet";
const UPGRADED = "privateNodes.autoUpgrade.nodeSelector";
const ZONE = "topology.kubernetes.io/zone";

export function fixedValues(settings: ControlPlaneSettings, endpoint: string): Fixed[] {
  const { dns, cloudController, defaultStorageClass, podCidr, serviceCidr } = settings;
  const needed = "The endpoint relies on it, so remove it";
  return [
    ["privateNodes.enabled", true, "This engine always uses Private Nodes. Write true"],
    ["networking.podCIDR", podCidr, "Set podCidr on the cluster"],
    ["networking.serviceCIDR", serviceCidr, "Set serviceCidr on the cluster"],
    ["networking.advanced.clusterDomain", dns.clusterDomain, "Set dns.clusterDomain on the cluster"],
    ["deploy.cni.flannel.enabled", settings.cni === "flannel", "Set cni on the cluster"],
    ["controlPlane.endpoint", endpoint, "For a name of your own, set endpoint.domain on the cluster"],
    ["controlPlane.service.enabled", true, needed],
    ["controlPlane.proxy.port", POD_PORT, needed],
    ["controlPlane.coredns.overwriteConfig", ownCorefile(settings), "Set dns.corefile on the cluster"],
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

/** vCluster keeps its own Corefile, unless the cluster's options ask for something in it. */
export function ownCorefile({ dns }: ControlPlaneSettings): string | undefined {
  const { upstreams, stubZones, externalZone, corefile } = dns.given;
  return (upstreams ?? stubZones ?? externalZone ?? corefile) === undefined ? undefined : dns.corefile;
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
    nest(STATEFUL_SET, placed),
    confined(STATEFUL_SET, 1, settings, given),
    chosenStores(given).includes("etcd.deploy") ? confined(OWN_ETCD, 1 / 2, settings, given) : {},
    namespace.host.storageClass === undefined ? {} : nest(`${OWN_ETCD}.persistence`, placed.persistence),
    nest("exportKubeConfig.server", endpoint.url),
    // Node pools are upgraded by replacing their instances, which an upgrade in place would get in the way of.
    valueAt(given, UPGRADED) ? {} : nest(UPGRADED, { [AUTO_NODE]: "true" }),
    highAvailability ? highlyAvailable(namespace.name, given) : {},
  );
}

/** The limit, priority and nodes of one of the chart's workloads. A limit in the values is the user's to tell Go. */
function confined(path: string, share: number, { namespace }: ControlPlaneSettings, given: Values): Values {
  const { tenancy } = namespace;
  const limit = memoryLimitMiB(tenancy, share, String(valueAt(given, `${path}.resources.requests.memory`)));
  const env = Object.entries(heapLimit("go", limit)).map(([name, value]) => ({ name, value }));
  const memory = { resources: { limits: { memory: memoryQuantity(limit) } }, env };
  const hasLimit = hasContent(valueAt(given, `${path}.resources.limits.memory`));
  return nest(path, { scheduling: tenancy.scheduling, ...(!hasLimit && memory) });
}

/** It goes over the user's values, in which an empty tag would bring back the chart's own version. */
export function kubernetesTag({ kubernetesVersion }: ControlPlaneSettings, given: Values): Values {
  const path = `${K8S}.image.tag`;
  return hasContent(valueAt(given, path)) ? {} : nest(path, `v${releaseOf(kubernetesVersion)}`);
}

function highlyAvailable(name: string, given: Values): Values {
  const spread = [ZONE, "kubernetes.io/hostname"].map((topologyKey) => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: podLabels(name) },
  }));
  return merge(
    nest(STATEFUL_SET, { highAvailability: { replicas: 3 }, scheduling: { topologySpreadConstraints: spread } }),
    chosenStores(given).length === 0 ? nest(storeSwitch("etcd.embedded"), true) : {},
    valueAt(given, DISRUPTION_BUDGET) ? {} : nest(DISRUPTION_BUDGET, { enabled: true, maxUnavailable: 1 }),
  );
}

export function apiServerFlags({ authentication, dns }: ControlPlaneSettings): string[] {
  if (authentication.oidc === undefined && authentication.serviceAccountIssuer === undefined) return [];
  return authenticationFlags(authentication, `https://kubernetes.default.svc.${dns.clusterDomain}`);
}
