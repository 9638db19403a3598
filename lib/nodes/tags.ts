/** The names by which programs find a cluster's nodes. They are stored in users' accounts, so they never change. */
import { CLUSTER_TAG, ownerTag } from "../core/names";

/** The tag on a pool's groups and instances, and the label on its nodes. */
export const POOL_TAG = "virtual-clusters/pool";
/** The label on the nodes that are a team's own machines. */
export const MACHINE_CLASS_LABEL = "virtual-clusters/machine-class";
/** The lifecycle hook that holds a terminating instance until the keeper has drained its node. */
export const DRAIN_HOOK = "virtual-clusters-drain";
/** The lifecycle hook that holds a new instance until the keeper has seen its node. */
export const JOIN_HOOK = "virtual-clusters-join";
/** How the line starts in which a node that gives up says why on its console. */
export const JOIN_FAILURE = "virtual-clusters: cannot join: ";

export const AUTOSCALER_TAG_PREFIX = "k8s.io/cluster-autoscaler";

/** Ours, and the one by which Kubernetes' AWS controllers know what is their cluster's. */
export function clusterTags(clusterName: string): Record<string, string> {
  return { [CLUSTER_TAG]: clusterName, [ownerTag(clusterName)]: "owned" };
}

/** The tags by which a cluster's autoscaler discovers the groups that it may move. */
export function discoveryTags(clusterName: string): Record<string, string> {
  return { [`${AUTOSCALER_TAG_PREFIX}/enabled`]: "true", [`${AUTOSCALER_TAG_PREFIX}/${clusterName}`]: "owned" };
}
