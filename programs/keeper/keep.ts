import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { KeeperCommands } from "../../lib/contracts/keeper-commands";
import type { ChoreName, KeeperSettings } from "../../lib/contracts/keeper-settings";
import { adminApi, hostApi } from "../shared/connections";
import { ExcusedError, PermanentError, messageOf } from "../shared/failures";
import { nodeAccountClients } from "../shared/node-account";
import type { Chore, ChoreContext, ChoreState, Round } from "./chore";
import { CHORES } from "./chores";
import { serve } from "./server";

const LONGEST_RETRY_SECONDS = 20;

/** Runs each chore on its own, for ever, so that one that fails holds up no other. */
export async function keep({ settingsFile }: KeeperCommands["keep"]): Promise<void> {
  const settings = JSON.parse(readFileSync(settingsFile, "utf8")) as KeeperSettings;
  const { clusterName, admin, chores } = settings;
  const states = new Map(
    (Object.keys(chores) as ChoreName[]).map((name) => [name, { succeeded: false } as ChoreState]),
  );
  const alarms = new Map<ChoreName, AbortController>();
  const shared = {
    clusterName,
    states,
    api: adminApi(admin),
    host: hostApi(settings.hostTokenFolder),
    aws: nodeAccountClients(settings.nodeAccount),
    wake: (name: ChoreName) => alarms.get(name)?.abort(),
  };
  serve(shared, settings.listen);
  await Promise.all(
    [...states].map(([name, state]) => {
      const context: ChoreContext = {
        ...shared,
        log: (message) => console.log(`${name}: ${message}`),
        report: (findings) => void (state.findings = findings),
      };
      const chore = CHORES[name] as Chore<unknown>;
      return repeat(chore(chores[name], context), state, context.log, async (seconds) => {
        const alarm = new AbortController();
        alarms.set(name, alarm);
        await sleep(seconds * 1000, undefined, alarm).catch(() => undefined);
      });
    }),
  );
}

async function repeat(
  round: Round,
  state: ChoreState,
  log: ChoreContext["log"],
  rest: (seconds: number) => Promise<void>,
): Promise<never> {
  for (let failures = 0; ;) {
    let seconds: number;
    try {
      seconds = await round();
      if (state.problem !== undefined || !state.succeeded) log("in order");
      Object.assign(state, { succeeded: true, problem: undefined, refusedSince: undefined });
      failures = 0;
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== state.problem) log(`failed, and will try again: ${problem}`);
      state.problem = problem;
      state.succeeded ||= error instanceof ExcusedError;
      state.refusedSince = error instanceof PermanentError ? (state.refusedSince ?? Date.now()) : undefined;
      seconds = Math.min(0.5 * 1.5 ** failures++, LONGEST_RETRY_SECONDS);
    }
    await rest(seconds);
  }
}
