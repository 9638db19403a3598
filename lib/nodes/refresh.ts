/** How a pool's instances are replaced: a group launches a tenth more, then ends as many old nodes. */
export const REFRESH = {
  minHealthyPercentage: 100,
  maxHealthyPercentage: 110,
  instanceWarmup: "60",
  skipMatching: true,
} as const;
