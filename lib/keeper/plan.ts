import type { Construct } from "constructs";
import type { KubernetesObject } from "../contracts/objects";
import { choiceProblem, integerProblem, refuse, requireLiterals } from "../core/errors";

const HOUR = 3600;

export interface KeeperPlan {
  readonly manifests: readonly KubernetesObject[];
  readonly joinTokenLifetimeSeconds: number;
  readonly drainTimeoutSeconds: number;
}

export function planKeeper(scope: Construct, options: Partial<KeeperPlan>): KeeperPlan {
  const { manifests = [], joinTokenLifetimeSeconds = 24 * HOUR, drainTimeoutSeconds = 1200 } = options;
  requireLiterals(scope, { joinTokenLifetimeSeconds });
  refuse(scope, [
    integerProblem("joinTokenLifetimeSeconds", joinTokenLifetimeSeconds, 30, 24 * HOUR),
    integerProblem("drainTimeoutSeconds", drainTimeoutSeconds, 0, 2 * HOUR),
    !Array.isArray(manifests) && "manifests is not a list. Give a list of Kubernetes objects.",
  ]);
  return { manifests, joinTokenLifetimeSeconds, drainTimeoutSeconds };
}

export interface TeardownPlan {
  readonly enabled: boolean;
  readonly timeoutSeconds: number;
}

export function planTeardown(
  scope: Construct,
  { enabled = true, timeoutSeconds = 600 }: Partial<TeardownPlan> = {},
): TeardownPlan {
  requireLiterals(scope, { "teardown.enabled": enabled, "teardown.timeoutSeconds": timeoutSeconds });
  refuse(scope, [
    choiceProblem("teardown.enabled", enabled, [true, false]),
    integerProblem("teardown.timeoutSeconds", timeoutSeconds, 10, 7200),
  ]);
  return { enabled, timeoutSeconds };
}
