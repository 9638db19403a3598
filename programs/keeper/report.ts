import { X509Certificate } from "node:crypto";
import { type Finding, expiry, finding } from "../shared/finding";
import type { KeeperReport } from "../shared/report";
import type { ChoreContext } from "./chore";

const LONGEST_SUMMARY = 4000;

/** All that the chores have found, and how they are doing themselves. */
export function currentReport({ api, states }: Pick<ChoreContext, "api" | "states">): KeeperReport {
  const failures = [...states].flatMap(([name, { problem, succeeded }]) => {
    if (problem !== undefined) return problem.split("\n").map((line) => `${name}: ${line}`);
    // These two are what is being written.
    return succeeded || name === "status" || name === "statusCopy" ? [] : `${name}: not done yet`;
  });
  const found = [...states.values()].flatMap(({ problem, findings = [] }) =>
    findings.map((it): Finding => (problem !== undefined && it.state === "ok" ? { ...it, state: "unknown" } : it)),
  );
  const findings = [
    finding("keeper", failures, "every chore is in order"),
    expiry("keeper certificate", new X509Certificate(api.connection().cert ?? "").validTo, 0),
    ...found,
  ].map((it) => ({ ...it, summary: it.summary.slice(0, LONGEST_SUMMARY) }));
  const problems = findings.filter(({ state }) => state !== "ok").length;
  return { version: 2, updatedAt: new Date().toISOString(), problems, findings };
}
