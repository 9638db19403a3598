import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { EC2Client, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import { AUTO_NODE } from "../../lib/contracts/tags";
import { tagOf } from "../shared/aws";
import { messageOf } from "../shared/failures";
import { clusterGroups } from "../shared/nodes";
import { isClosed } from "../shared/teardown/admission";
import { type Leftover, describeLeftover, removePatiently } from "../shared/teardown/leftover";
import { findLeftovers } from "../shared/teardown/leftovers";
import { Cluster, NoSuchCluster } from "./cluster";
import type { ClusterOptions } from "./commands/cluster-options";
import { table } from "./table";

export interface SweepOptions extends ClusterOptions {
  readonly delete?: boolean;
  readonly assumeDead?: boolean;
  readonly json?: boolean;
}

interface Finding extends Pick<Leftover, "kind" | "id" | "madeFor"> {
  readonly outcome: "left" | "kept" | "deleted" | "failed";
  readonly reason?: string;
}

export async function runSweep(name: string, options: SweepOptions): Promise<number> {
  const cluster = await Cluster.find(name, options);
  if (options.delete) await requireOutOfService(cluster, options);
  const leftovers = [...(await autoNodes(cluster)), ...(await findLeftovers((it) => cluster.aws(it), cluster.name))];
  const findings: Finding[] = [];
  for (const leftover of leftovers) {
    const { kind, id, madeFor, keptBecause } = leftover;
    const found = { kind, id, madeFor };
    if (keptBecause) findings.push({ ...found, outcome: "kept", reason: keptBecause });
    else if (options.delete) findings.push({ ...found, ...(await remove(leftover)) });
    else findings.push({ ...found, outcome: "left" });
  }

  const has = (outcome: Finding["outcome"]): boolean => findings.some((finding) => finding.outcome === outcome);
  if (options.json) {
    console.log(JSON.stringify({ cluster: cluster.name, region: cluster.region, resources: findings }, null, 2));
  } else if (findings.length === 0) {
    console.log(`Nothing in ${cluster.region} was left by a cluster named ${cluster.name}.`);
  } else {
    console.log(table(findings.map((it) => [it.outcome, describeLeftover(it), it.reason ?? ""])));
    if (has("left")) console.log("\nNothing was deleted. To delete what is marked as left, add --delete.");
  }
  return has("failed") ? 1 : has("left") ? 2 : 0;
}

/** What a cluster in service has made is no leftover, and from a laptop a private one looks just like a dead one. */
async function requireOutOfService(cluster: Cluster, { assumeDead }: SweepOptions): Promise<void> {
  const closed = await cluster
    .api()
    .then(isClosed)
    .catch(async (error: unknown) => {
      // The account of a shared cluster's nodes has none of its secrets.
      const hasPools = async (): Promise<boolean> =>
        (await clusterGroups(cluster.aws(AutoScalingClient), cluster.name)).length > 0;
      if (assumeDead || (error instanceof NoSuchCluster && !(await hasPools()))) return true;
      throw new Error(
        `${cluster.name} may still be in service: its API could not be asked (${messageOf(error)}). If it is dead for good, add --assume-dead.`,
      );
    });
  if (!closed) throw new Error(`${cluster.name} is in service. Destroy its stack, which removes all of this.`);
}

/** vCluster Platform ends these at a destroy, unless it is dead too. */
async function autoNodes(cluster: Cluster): Promise<Leftover[]> {
  const ec2 = cluster.aws(EC2Client);
  return (await cluster.instances())
    .filter((it) => tagOf(it, AUTO_NODE) !== undefined && !/shutting-down|terminated/.test(it.State?.Name ?? ""))
    .map(({ InstanceId: id = "" }) => ({
      kind: "instance",
      id,
      remove: () => ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] })),
    }));
}

function remove(leftover: Leftover): Promise<Pick<Finding, "outcome" | "reason">> {
  return removePatiently(leftover).then(
    () => ({ outcome: "deleted" }),
    (error: unknown) => ({ outcome: "failed", reason: messageOf(error) }),
  );
}
