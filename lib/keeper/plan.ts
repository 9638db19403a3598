import type { Construct } from "constructs";
import type { KubernetesList, KubernetesObject } from "../contracts/objects";
import { hasToken, integerProblem, refuse, requireLiterals, unknownLengthProblem } from "../core/errors";

const HOUR = 3600;

export interface KeeperPlan {
  readonly manifests: readonly (KubernetesObject | KubernetesList)[];
  readonly joinTokenLifetimeSeconds: number;
  readonly drainTimeoutSeconds: number;
  readonly deadNodeTimeoutSeconds: number | false;
  readonly alarmTopicArn?: string;
}

interface KeeperChoices extends Partial<Omit<KeeperPlan, "alarmTopicArn">> {
  readonly alarms?: { readonly topicArn: string };
}

export function planKeeper(scope: Construct, options: KeeperChoices): KeeperPlan {
  const { manifests = [], joinTokenLifetimeSeconds = 24 * HOUR, drainTimeoutSeconds = 1200 } = options;
  const { deadNodeTimeoutSeconds = 600, alarms } = options;
  const alarmTopicArn = alarms?.topicArn;
  requireLiterals(scope, { joinTokenLifetimeSeconds });
  refuse(scope, [
    integerProblem("joinTokenLifetimeSeconds", joinTokenLifetimeSeconds, 30, 24 * HOUR),
    integerProblem("drainTimeoutSeconds", drainTimeoutSeconds, 0, 2 * HOUR),
    deadNodeTimeoutSeconds !== false && integerProblem("deadNodeTimeoutSeconds", deadNodeTimeoutSeconds, 10, 24 * HOUR),
    unknownLengthProblem("manifests", manifests),
    alarms &&
      !hasToken(alarmTopicArn) &&
      !/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+$/.test(alarmTopicArn ?? "") &&
      `alarms.topicArn is ${JSON.stringify(alarmTopicArn)}. Give the ARN of a standard SNS topic.`,
  ]);
  return { manifests, joinTokenLifetimeSeconds, drainTimeoutSeconds, deadNodeTimeoutSeconds, alarmTopicArn };
}

export interface TeardownPlan {
  readonly enabled: boolean;
  readonly timeoutSeconds: number;
}

export function planTeardown(
  scope: Construct,
  { enabled = true, timeoutSeconds = 600 }: Partial<TeardownPlan> = {},
): TeardownPlan {
  requireLiterals(scope, { "teardown.timeoutSeconds": timeoutSeconds });
  refuse(scope, [integerProblem("teardown.timeoutSeconds", timeoutSeconds, 10, 7200)]);
  return { enabled, timeoutSeconds };
}
