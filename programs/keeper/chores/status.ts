/** Tells `virtual-clusters status` how the chores are doing. */
import { X509Certificate } from "node:crypto";
import { HEARTBEAT_MS, writeReport } from "../../shared/report";
import type { Chore } from "../chore";

export const status: Chore<object> = (_, { api, states }) => {
  let written = { content: "", at: 0 };

  return async () => {
    const others = [...states].filter(([name]) => name !== "status");
    const chores = Object.fromEntries(others.map(([name, { problem, facts }]) => [name, { problem, facts }]));
    const content = JSON.stringify(chores);
    if (content !== written.content || Date.now() - written.at > HEARTBEAT_MS) {
      const certificateExpiresAt = new Date(new X509Certificate(api.connection().cert ?? "").validTo).toISOString();
      await writeReport(api, { version: 1, updatedAt: new Date().toISOString(), certificateExpiresAt, chores });
      written = { content, at: Date.now() };
    }
    return 3;
  };
};
