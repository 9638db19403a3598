/** Annotations that others set on a workload, and that a deploy leaves as they are. This file imports no construct. */

/** On a pod template, by `kubectl rollout restart` and by the renewals pod. */
export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
/** On a workload, by the renewals pod: a hash of the certificates that its pods started with. */
export const STARTED_WITH = "virtual-clusters/certificates";
