/** What the destroy of a team's stack runs, once the cloud controller has lost its role and can make none again. */
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { BalancerRemoval } from "../../../lib/contracts/keeper-settings";
import { nodeAccountClients } from "../../shared/node-account";
import { describeLeftover, removePatiently } from "../../shared/teardown/leftover";
import { findLeftovers } from "../../shared/teardown/leftovers";

export async function removeBalancers(settings: BalancerRemoval): Promise<void> {
  const { account, clusterName } = settings;
  const aws = nodeAccountClients(settings, settings.profile);
  const { Account } = await aws(STSClient).send(new GetCallerIdentityCommand());
  if (Account !== account) {
    throw new Error(
      `The environment's credentials are of ${Account}. Set AWS_PROFILE to one of ${account}, and destroy again.`,
    );
  }
  for (const leftover of await findLeftovers(aws, clusterName)) {
    // The cluster lives on, and its claims with it.
    const stays = leftover.kind === "volume";
    if (!stays) await removePatiently(leftover);
    console.log(`${stays ? "Keeping" : "Deleted"} ${describeLeftover(leftover)}.`);
  }
}
