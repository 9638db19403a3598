import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { KeeperCommands } from "../../lib/contracts/keeper-commands";
import type { ChoreName, KeeperSettings } from "../../lib/contracts/keeper-settings";
import { adminApi, hostApi } from "../shared/connections";
import { PermanentError, messageOf } from "../shared/failures";
import type { Chore, ChoreContext, ChoreState, Round } from "./chore";
import { CHORES } from "./chores";

const LONGEST_RETRY_SECONDS = 30;

/** Runs each chore on its own, for ever, so that one that fails holds up no other. */
export async function keep({ settingsFile }: KeeperCommands["keep"]): Promise<void> {
  const settings = JSON.parse(readFileSync(settingsFile, "utf8")) as KeeperSettings;
  const { clusterName, admin, chores } = settings;
  const states = new Map(
    (Object.keys(chores) as ChoreName[]).map((name) => [name, { succeeded: false } as ChoreState]),
  );
  serveReadiness(states, settings.listen);
  const shared = { clusterName, states, api: adminApi(admin), host: hostApi(settings.hostTokenFolder) };
  await Promise.all(
    [...states].map(([name, state]) => {
      const context: ChoreContext = {
        ...shared,
        log: (message) => console.log(`${name}: ${message}`),
        report: (facts) => void (state.facts = facts),
      };
      const chore = CHORES[name] as Chore<unknown>;
      return repeat(chore(chores[name], context), state, context.log);
    }),
  );
}

async function repeat(round: Round, state: ChoreState, log: ChoreContext["log"]): Promise<never> {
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
      state.refusedSince = error instanceof PermanentError ? (state.refusedSince ?? Date.now()) : undefined;
      seconds = Math.min(0.5 * 1.5 ** failures++, LONGEST_RETRY_SECONDS);
    }
    await sleep(seconds * 1000);
  }
}

function serveReadiness(states: ReadonlyMap<string, ChoreState>, address: KeeperSettings["listen"]): void {
  createServer((_, response) => {
    const waiting = [...states].filter(([, state]) => !state.succeeded);
    response.writeHead(waiting.length > 0 ? 503 : 200);
    response.end(waiting.map(([name, state]) => `${name}: ${state.problem ?? "not done yet"}\n`).join(""));
  }).listen(address);
}
