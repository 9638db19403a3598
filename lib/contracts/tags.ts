/** The tags and labels by which programs find what is a cluster's. They are stored in users' accounts, so they never change. */

/** The tag that marks what belongs to a cluster. Its value is the cluster's name. IAM policies rely on it. */
export const CLUSTER_TAG = "virtual-clusters/cluster";

/** The key of the tag, with the value `owned`, by which AWS's Kubernetes controllers know a cluster's resources. */
export function ownerTag(clusterName: string): string {
  return `kubernetes.io/cluster/${clusterName}`;
}

/** The label on each node that a vCluster Platform launched, and the tag on its instance. */
export const AUTO_NODE = "virtual-clusters/auto-node";

/** The tag on a pool's groups and instances, and the label on its nodes. */
export const POOL_TAG = "virtual-clusters/pool";
/** The label on the nodes that are a team's own machines. */
export const MACHINE_CLASS_LABEL = "virtual-clusters/machine-class";

export const AUTOSCALER_TAG_PREFIX = "k8s.io/cluster-autoscaler";

/** How the keys begin that say whose a resource is. They are never a user's, and are not passed on. */
export const RESERVED_TAG_PREFIXES = [
  "aws:",
  "kubernetes.io/",
  "KubernetesCluster",
  "virtual-clusters/",
  "ebs.csi.aws.com/",
  "CSIVolumeName",
];

/** Ours, and the one by which Kubernetes' AWS controllers know what is their cluster's. */
export function clusterTags(clusterName: string): Record<string, string> {
  return { [CLUSTER_TAG]: clusterName, [ownerTag(clusterName)]: "owned" };
}

/** The tags by which a cluster's autoscaler discovers the groups that it may move. */
export function discoveryTags(clusterName: string): Record<string, string> {
  return { [`${AUTOSCALER_TAG_PREFIX}/enabled`]: "true", [`${AUTOSCALER_TAG_PREFIX}/${clusterName}`]: "owned" };
}

/** The tags in which the keeper records what only a volume's PersistentVolume knows. */
export const VOLUME_TAGS = { reclaim: "virtual-clusters/reclaim", claim: "virtual-clusters/claim" } as const;

/** Either tag marks a network interface as a cluster's. The second is the one that AWS's own CNI sets. */
export function interfaceTags(clusterName: string): [key: string, value: string][] {
  return [
    [ownerTag(clusterName), "owned"],
    ["cluster.k8s.amazonaws.com/name", clusterName],
  ];
}
