/** Tells a deploy, through the host, that the chores have all succeeded or why they have not. */
import { setTimeout as sleep } from "node:timers/promises";
import { ROLLOUT_CONFIG_MAP, type RolloutWaitSettings } from "../../../lib/contracts/keeper-settings";
import { hostApi } from "../../shared/connections";
import { messageOf } from "../../shared/failures";
import type { DataObject } from "../../shared/kube-api";
import type { Chore, ChoreState } from "../chore";

/** A new CRD or role takes a moment to work. */
const REFUSAL_PATIENCE_MS = 15_000;
/** A new IAM grant can take minutes. Terraform waits for ten. */
const PATIENCE_SECONDS = 300;
const LONGEST_PROBLEM = 8000;

const pathIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/configmaps/${ROLLOUT_CONFIG_MAP}`;

export const rollout: Chore<object> = (_, { host, clusterName, states }) => {
  const revision = process.env.REVISION;
  const path = pathIn(clusterName);
  let written: string | undefined;

  return async () => {
    if (written === undefined) {
      const { data } = (await host.get<DataObject>(path)) ?? {};
      if (data && data.revision === revision) written = data.problem;
    }
    // Success is final. What a tenant breaks later must not stop the plans of a whole stack.
    if (written === "") return 3600;
    const problem = judge([...states].filter(([name]) => name !== "rollout"));
    if (problem !== undefined && problem !== written) {
      const metadata = { name: ROLLOUT_CONFIG_MAP };
      await host.apply(path, { apiVersion: "v1", kind: "ConfigMap", metadata, data: { revision, problem } });
      written = problem;
    }
    return 0.5;
  };
};

/** Gives "" for success, and `undefined` while it is too early to say. */
function judge(states: [string, Readonly<ChoreState>][]): string | undefined {
  const waiting = states.filter(([, state]) => !state.succeeded);
  const refused = waiting.some(([, { refusedSince = Infinity }]) => Date.now() - refusedSince > REFUSAL_PATIENCE_MS);
  if (waiting.length > 0 && !refused && process.uptime() < PATIENCE_SECONDS) return undefined;
  const reasons = waiting.map(([name, { problem = "not done yet" }]) => `${name}: ${problem}`);
  return reasons.join("\n").slice(0, LONGEST_PROBLEM);
}

/** Ends once a revision has succeeded or failed. */
export async function awaitRollout({ clusterName, hostTokenFolder, revision }: RolloutWaitSettings): Promise<void> {
  const host = hostApi(hostTokenFolder);
  const read = (): Promise<DataObject | void> =>
    host.get<DataObject>(pathIn(clusterName)).catch((error: unknown) => console.log(messageOf(error)));
  while ((await read())?.data?.revision !== revision) await sleep(1000);
}
