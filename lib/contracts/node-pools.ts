/** What pools, the keeper that answers their hooks, and `status` agree on. */

/** The lifecycle hook that holds a terminating instance until the keeper has drained its node. */
export const DRAIN_HOOK = "virtual-clusters-drain";

/** The lifecycle hook that holds a new instance until the keeper has seen its node. */
export const JOIN_HOOK = "virtual-clusters-join";

/** How the line starts in which a node that gives up says why on its console. */
export const JOIN_FAILURE = "virtual-clusters: cannot join: ";

/** How a pool's instances are replaced: a group launches a tenth more, then ends as many old nodes. */
export const REFRESH = {
  minHealthyPercentage: 100,
  maxHealthyPercentage: 110,
  instanceWarmup: "60",
  skipMatching: true,
} as const;
