/** Keys that earlier releases of vCluster took. They are no misspellings, so their advice is another. */
import { type Path, type Problem, problemIf, toPath } from "../../core/value-path";

const SHARED_NODES = "It was for shared nodes, so remove it";
const UPSTREAM = "Private Nodes run only upstream Kubernetes. Remove it, and put any version under distro.k8s";
const ONE_IMAGE = "All programs now come from controlPlane.distro.k8s.image";
const POLICY_RULES = "Write its rules under policies.networkPolicy.controlPlane.egress";
const NO_SUCCESSOR = "Remove it";

/** The first release without each key, and what to do. */
const REMOVED = new Map<string, readonly [release: string, advice: string]>([
  ["controlPlane.distro.eks", ["0.20", UPSTREAM]],
  ["controlPlane.distro.k0s", ["0.26", UPSTREAM]],
  ["controlPlane.distro.k3s", ["0.33", UPSTREAM]],
  ...["apiServer", "controllerManager", "scheduler"].flatMap((program) =>
    ["image", "imagePullPolicy"].map(
      (key) => [`controlPlane.distro.k8s.${program}.${key}`, ["0.25", ONE_IMAGE]] as const,
    ),
  ),
  ["external", ["0.32", 'Its settings are now under "platform", "snapshots" and "deletion"']],
  ["sleepMode", ["0.32", SHARED_NODES]],
  ["experimental.sleepMode", ["0.24", SHARED_NODES]],
  ["experimental.multiNamespaceMode", ["0.26", SHARED_NODES]],
  ["experimental.genericSync", ["0.28", SHARED_NODES]],
  ["experimental.isolatedControlPlane", ["0.28", SHARED_NODES]],
  ["experimental.syncSettings.targetNamespace", ["0.29", SHARED_NODES]],
  ["policies.networkPolicy.outgoingConnections", ["0.31", POLICY_RULES]],
  ["policies.networkPolicy.extraControlPlaneRules", ["0.31", POLICY_RULES]],
  ["policies.networkPolicy.extraWorkloadRules", ["0.31", SHARED_NODES]],
  ["privateNodes.kubelet.cgroupDriver", ["0.27", "Move it under privateNodes.kubelet.config"]],
  ["privateNodes.importNodeBinaries", ["0.27", NO_SUCCESSOR]],
  ["privateNodes.autoUpgrade.bundleRepository", ["0.27", NO_SUCCESSOR]],
  ["privateNodes.joinNode.containerd.importImages", ["0.27", NO_SUCCESSOR]],
  ["snapshots.auto.volumes", ["0.36", NO_SUCCESSOR]],
]);

/** What became of a key, if an earlier release had it. */
export function removal(path: Path): string | undefined {
  const removed = REMOVED.get(path.join("."));
  return removed && `was removed in vCluster ${removed[0]}. ${removed[1]}.`;
}

const paths = (words: string): Path[] => words.split(/\s+/).map(toPath);

/** Before 0.20 each distro had a chart of its own, with these values. */
const ONLY_THEN = paths(
  `syncer vcluster api controller embeddedEtcd isolation init mapServices multiNamespaceMode noopSyncer monitoring
   fallbackHostDns globalAnnotations headless openshift proLicenseSecret storage podLabels podAnnotations
   autoDeletePersistentVolumeClaims enableHA telemetry.disabled rbac.clusterRole.create rbac.role.create
   sync.configmaps sync.persistentvolumeclaims sync.persistentvolumes sync.ingressclasses sync.storageclasses
   sync.hoststorageclasses sync.priorityclasses sync.networkpolicies sync.poddisruptionbudgets sync.serviceaccounts
   sync.volumesnapshots sync.fake-nodes sync.fake-persistentvolumes sync.generic`,
);
/** They had these too. Beside a section that came with 0.20, such a key has only lost its indentation. */
const NOW_DEEPER = paths(
  `service ingress coredns etcd proxy scheduler serviceAccount workloadServiceAccount defaultImageRegistry replicas
   nodeSelector affinity tolerations priorityClassName labels annotations volumes securityContext podSecurityContext
   podDisruptionBudget centralAdmission sync.services sync.secrets sync.endpoints sync.pods sync.events sync.ingresses
   sync.nodes`,
);
const ONLY_NOW = paths("controlPlane privateNodes networking policies experimental sync.toHost sync.fromHost");

/** The one problem of a file in the format that vCluster left with 0.20. */
export function formatProblems(has: (path: Path) => boolean): Problem[] {
  const sign = [...ONLY_THEN, ...(ONLY_NOW.some(has) ? [] : NOW_DEEPER)].find(has);
  return problemIf(
    sign,
    sign ?? [],
    "is from before vCluster 0.20, whose values had another format. Convert the file with `vcluster convert config`, " +
      "which vCluster's command has up to 0.31. Its pods ran on the host's nodes, so then write enabled: true under " +
      "privateNodes, and add pools.",
  );
}
