/**
 * What a destroy runs first. It has the cluster's own controllers delete what they made, and succeeds once AWS shows
 * none of it. So with a dead control plane it passes when there was nothing, or after `virtual-clusters sweep`.
 */
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { EC2Client } from "@aws-sdk/client-ec2";
import type { TeardownSettings } from "../../../lib/contracts/keeper-settings";
import { adminApi } from "../../shared/connections";
import { messageOf } from "../../shared/failures";
import { NoAccess, nodeAccountClients } from "../../shared/node-account";
import { close } from "../../shared/teardown/admission";
import { describeLeftover } from "../../shared/teardown/leftover";
import { INTERFACE, findLeftovers } from "../../shared/teardown/leftovers";
import { listPersistentVolumes, recordPolicies, recordsOf } from "../../shared/teardown/volumes";
import { release } from "./release";

/** An API that is only restarting is back in this time. */
const API_PATIENCE_MS = 90_000;
/** Objects with nothing behind them in AWS get this long: a volume may be in the making, or another driver's. */
const OBJECT_PATIENCE_MS = 30_000;

export async function teardown(settings: TeardownSettings): Promise<void> {
  const { clusterName, region } = settings;
  const timeoutMs = settings.timeoutSeconds * 1000;
  if (existsSync(settings.inServiceFile)) return console.log("The cluster is not being destroyed. Nothing to do.");
  const api = adminApi(settings.admin);
  const aws = nodeAccountClients(settings);
  const startedAt = Date.now();
  let answeredAt = startedAt;

  async function releaseObjects(): Promise<string[]> {
    const volumes = await listPersistentVolumes(api);
    answeredAt = Date.now();
    await close(api);
    const remaining = await release(api, volumes);
    await recordPolicies(aws(EC2Client), clusterName, recordsOf(volumes));
    return remaining;
  }

  /** Gives what is still to go. */
  async function round(): Promise<string[]> {
    const objects = await releaseObjects().catch((error: unknown) => [`the API: ${messageOf(error)}`]);
    const leftovers = await findLeftovers(aws, clusterName);
    const going = leftovers.filter(({ keptBecause }) => !keptBecause);
    // No controller looks after these.
    for (const stray of going.filter(({ kind }) => kind === INTERFACE)) await stray.remove();
    const isPatient = Date.now() - startedAt < Math.min(OBJECT_PATIENCE_MS, timeoutMs / 2);
    if (going.length > 0 || (objects.length > 0 && isPatient)) return [...going.map(describeLeftover), ...objects];
    for (const kept of leftovers) console.log(`Keeping ${describeLeftover(kept)}: ${kept.keptBecause}.`);
    return [];
  }

  for (let last = ""; ; await sleep(3000)) {
    const waits = await round().catch((error: unknown) => {
      if (!(error instanceof NoAccess)) return [messageOf(error)];
      console.log("The account of the nodes is closed to this cluster. Its owner can run: virtual-clusters sweep");
      return [];
    });
    if (waits.length === 0) return console.log("Done.");
    const list = waits.map((wait) => `\n  ${wait}`).join("");
    if (Date.now() > Math.min(startedAt + timeoutMs, answeredAt + API_PATIENCE_MS)) {
      throw new Error(
        `Still there:${list}\nRun this, then destroy again: virtual-clusters sweep ${clusterName} --region ${region}`,
      );
    }
    if (list !== last) console.log(`Waiting for:${(last = list)}`);
  }
}
