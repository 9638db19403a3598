import {
  type AutoScalingClient,
  type AutoScalingGroup,
  CompleteLifecycleActionCommand,
} from "@aws-sdk/client-auto-scaling";
import { DescribeInstancesCommand, type EC2Client } from "@aws-sdk/client-ec2";
import { JOIN_HOOK } from "../../../lib/contracts/node-pools";
import { messageOf } from "../../shared/failures";
import { nodesByInstance, versionsBehind } from "../../shared/nodes";
import type { ChoreContext } from "../chore";

/** The most values that one of EC2's filters takes. The others have their turn in a later round. */
const MAX_FILTER_VALUES = 200;

/**
 * Answers the launch hook of each instance whose fate is clear, and gives how many were waiting. A refresh ends old
 * instances only as new ones come into service, so a template that cannot join costs no good node.
 *
 * A held instance also holds up the cancelling of its refresh, for which the deploy of a corrected template waits.
 */
export async function answerJoinHooks(
  { api, log }: Pick<ChoreContext, "api" | "log">,
  { autoScaling, ec2 }: { readonly autoScaling: AutoScalingClient; readonly ec2: EC2Client },
  groups: readonly AutoScalingGroup[],
): Promise<number> {
  const waiting = groups.flatMap((group) =>
    (group.Instances ?? [])
      .filter(({ LifecycleState }) => LifecycleState === "Pending:Wait")
      .map((instance) => ({ group, instance, id: instance.InstanceId ?? "" })),
  );
  if (waiting.length === 0) return 0;
  const nodes = await nodesByInstance(api);
  const absent = waiting.map(({ id }) => id).filter((id) => !nodes.has(id));
  // Nodes that did join must not wait for this, as in a team's account whose stack has yet to grant it.
  const off = await poweredOff(ec2, absent).catch((error: unknown): string[] => {
    log(`cannot tell which instances gave up: ${messageOf(error)}`);
    return [];
  });
  for (const { group, instance, id } of waiting) {
    const joined = nodes.has(id);
    const hopeless = off.includes(id)
      ? "it gave up"
      : versionsBehind(group, instance) > 0 && "its template was replaced";
    if (!joined && !hopeless) continue;
    const command = new CompleteLifecycleActionCommand({
      AutoScalingGroupName: group.AutoScalingGroupName,
      InstanceId: id,
      LifecycleHookName: JOIN_HOOK,
      LifecycleActionResult: joined ? "CONTINUE" : "ABANDON",
    });
    const outcome = joined ? "joined" : `abandoned, since ${hopeless}`;
    log(`${id}: ${await autoScaling.send(command).then(() => outcome, messageOf)}`);
  }
  return waiting.length;
}

/** An instance that gives up powers off. Its group does not notice while a hook holds it. */
async function poweredOff(ec2: EC2Client, ids: readonly string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  // Unlike a list of ids, a filter does not fail for one that EC2 does not know yet.
  const Filters = [
    { Name: "instance-id", Values: ids.slice(0, MAX_FILTER_VALUES) },
    { Name: "instance-state-name", Values: ["stopping", "stopped", "shutting-down", "terminated"] },
  ];
  const { Reservations = [] } = await ec2.send(new DescribeInstancesCommand({ Filters }));
  return Reservations.flatMap(({ Instances = [] }) => Instances.flatMap(({ InstanceId }) => InstanceId ?? []));
}
