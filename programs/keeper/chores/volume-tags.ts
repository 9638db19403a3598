/** Copies each volume's reclaim policy to a tag, so that `sweep` knows it when there is no control plane to ask. */
import { EC2Client } from "@aws-sdk/client-ec2";
import { orIfClosed } from "../../shared/node-account";
import { listPersistentVolumes, recordPolicies, recordsOf } from "../../shared/teardown/volumes";
import type { Chore } from "../chore";

export const volumeTags: Chore<object> = (_, { api, aws, clusterName }) => {
  const ec2 = aws(EC2Client);
  let recorded: string | undefined;

  return async () => {
    const records = recordsOf(await listPersistentVolumes(api));
    const current = JSON.stringify([...records]);
    if (current !== recorded) {
      recorded = await recordPolicies(ec2, clusterName, records).then(() => current, orIfClosed(undefined));
    }
    return 15;
  };
};
