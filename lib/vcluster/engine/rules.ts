/** What the chart's schema lets through, but vCluster refuses as its pod starts, or passes over in silence. */
import { Token } from "cdktf";
import { notOneOf } from "../../core/spelling";
import { type Problem, type Values, hasContent, isMap, leaves, problemIf, under, valueAt } from "../../core/value-path";
import type { Requirement } from "../auto-nodes/pool-options";
import { requirementProblems } from "../auto-nodes/requirement";
import { DISRUPTION_BUDGET, KEY_SECRET, LISTS } from "./layout";
import { storeProblems } from "./stores";

const MUST_BE_OFF = [
  ...["metricsServer", "certManager", "externalSecrets", "istio", "kubeVirt"].map((it) => `integrations.${it}.enabled`),
  "controlPlane.coredns.embedded",
  "controlPlane.hostPathMapper.enabled",
];
const NEED_THE_HOSTS_NODES = ["networking.replicateServices", "networking.resolveDNS", "sleep"];
const NOT_ON_A_HOST = ["controlPlane.standalone", "controlPlane.advanced.kubeVip", "experimental.docker"];
/** Chart defaults, which a file may repeat although they do nothing here. */
const SYNCED_BY_DEFAULT =
  /^(toHost\.(services|endpoints|endpointSlices|persistentVolumeClaims|configMaps|secrets|pods(\.rewriteHosts)?)|fromHost\.events)\.enabled$/;
const LEVEL = "policies.podSecurityStandard";
const REPOSITORY = "controlPlane.statefulSet.image.repository";
const REMOVED = [
  "sync.toHost.volumeSnapshots",
  "sync.toHost.volumeSnapshotContents",
  "sync.fromHost.volumeSnapshotClasses",
  "deploy.volumeSnapshotController",
  "rbac.enableVolumeSnapshotRules",
];

export function ruleProblems(values: Values): Problem[] {
  const at = (path: string): unknown => valueAt(values, path);
  const unsupported = "is set, which Private Nodes do not support. Remove it.";
  const synced = leaves((at("sync") ?? {}) as Values).filter(
    (path) =>
      path.at(-1) === "enabled" && valueAt(at("sync"), path) === true && !SYNCED_BY_DEFAULT.test(path.join(".")),
  );
  return [
    ...MUST_BE_OFF.flatMap((path) => problemIf(at(path) === true, path, unsupported)),
    ...NEED_THE_HOSTS_NODES.flatMap((path) => problemIf(hasContent(at(path)), path, unsupported)),
    ...synced.flatMap((path) =>
      problemIf(true, ["sync", ...path], "is set, but with Private Nodes nothing is synced with the host. Remove it."),
    ),
    ...NOT_ON_A_HOST.flatMap((path) =>
      problemIf(
        at(`${path}.enabled`) === true,
        `${path}.enabled`,
        "is set, but this control plane is a pod. Remove it.",
      ),
    ),
    ...REMOVED.flatMap((path) => problemIf(at(path), path, "was removed in vCluster 0.36. Remove it.")),
    ...problemIf(
      String(at(REPOSITORY)).endsWith("vcluster-oss"),
      REPOSITORY,
      "is the open-source build, which has no Private Nodes. Remove it, or use ControlPlane.nested().",
    ),
    ...levelProblems(at(LEVEL) || undefined),
    ...Object.values(LISTS).flatMap((path) => problemIf(isText(at(path)), path, "is not a list. Put it in brackets.")),
    ...problemIf(
      at(`${DISRUPTION_BUDGET}.enabled`) &&
        hasContent(at(`${DISRUPTION_BUDGET}.minAvailable`)) &&
        hasContent(at(`${DISRUPTION_BUDGET}.maxUnavailable`)),
      `${DISRUPTION_BUDGET}.minAvailable`,
      "is set beside maxUnavailable. Keep one of them.",
    ),
    ...problemIf(
      at("platform.apiKey.secretName") &&
        at("platform.apiKey.secretName") !== KEY_SECRET &&
        !at("platform.apiKey.namespace"),
      "platform.apiKey.secretName",
      "names a Secret in the cluster's namespace, which starts empty. Say where it is in platform.apiKey.namespace.",
    ),
    ...["controlPlane.service.httpsNodePort", "controlPlane.service.kubeletNodePort"].flatMap((path) =>
      problemIf(
        at(path) && at("controlPlane.service.spec.type") !== "NodePort",
        path,
        "is set, but the Service has no node ports. Remove it.",
      ),
    ),
    ...storeProblems(values),
    ...under("exportKubeConfig", kubeconfigProblems(at("exportKubeConfig"))),
    ...under(LISTS.providers, providerProblems(at(LISTS.providers))),
  ];
}

/** vCluster labels every namespace with the level, and puts the label back if it is changed. */
function levelProblems(level: unknown): Problem[] {
  if (level !== "baseline" && level !== "restricted") return notOneOf(LEVEL, level, ["privileged"]);
  return problemIf(
    true,
    LEVEL,
    `is "${level}", which vCluster enforces in kube-system too, so the pod network and kube-proxy could not start. ` +
      `Remove it, and label your own namespaces pod-security.kubernetes.io/enforce: ${level}.`,
  );
}

function kubeconfigProblems(settings: unknown): Problem[] {
  const server = valueAt(settings, "server");
  const additional = items(valueAt(settings, "additionalSecrets"));
  return [
    ...problemIf(isText(server) && !/^https?:\/\//.test(server), "server", 'is not a URL. Start it with "https://".'),
    ...problemIf(
      additional.length > 0 && hasContent(valueAt(settings, "secret")),
      "secret",
      "is set beside additionalSecrets. Move it into that list.",
    ),
    ...additional.flatMap(({ name, namespace }, index) =>
      problemIf(!name && !namespace, ["additionalSecrets", index], "has neither a name nor a namespace. Give it one."),
    ),
  ];
}

/** For providers that the user runs, and names in the values. */
function providerProblems(entries: unknown): Problem[] {
  if (isMap(entries)) return [{ path: [], message: "is a map. Since v0.30 it is a list, with an entry per provider." }];
  const taken = new Set<string>();
  const repeats = (name: string): boolean => taken.size === taken.add(name).size;
  return items(entries).flatMap((entry, index) => [
    ...problemIf(repeats(`provider ${entry.provider}`), [index, "provider"], "is named twice. Merge its entries."),
    ...["static", "dynamic"].flatMap((kind) =>
      items(entry[kind]).flatMap(({ name, quantity, nodeTypeSelector }, position) =>
        under(
          [index, kind, position],
          [
            ...problemIf(repeats(`pool ${name}`), "name", "is another pool's too. Rename one."),
            ...problemIf(
              !Token.isUnresolved(quantity) && Number(quantity) < 0,
              "quantity",
              "is negative. Give 0 or more.",
            ),
            ...items(nodeTypeSelector).flatMap((requirement, i) =>
              under(["nodeTypeSelector", i], requirementProblems(requirement as unknown as Requirement)),
            ),
          ],
        ),
      ),
    ),
  ]);
}

function items(list: unknown): Values[] {
  return Array.isArray(list) ? list.filter(isMap) : [];
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "" && !Token.isUnresolved(value);
}
