import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import type { NodeAccount } from "../../lib/contracts/keeper-settings";
import { awsConfig } from "./aws";

/** Makes a client of one AWS service, such as `aws(EC2Client)`. */
export type AwsClients = <T>(Client: new (config: object) => T) => T;

/** The nodes are in another account, whose owner has not let us in, or not any more. */
export class NoAccess extends Error {}

export function nodeAccountClients({ region, roleArn }: NodeAccount, profile?: string): AwsClients {
  const config = { ...awsConfig(region), profile };
  const credentials = roleArn === undefined ? undefined : assume(new STSClient(config), roleArn);
  return (Client) => new Client({ ...config, credentials });
}

/** For work that there is none of while the other account is closed. */
export function orIfClosed<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof NoAccess) return value;
    throw error;
  };
}

function assume(sts: STSClient, RoleArn: string): () => Promise<object> {
  return async () => {
    const { Credentials: keys } = await sts
      .send(new AssumeRoleCommand({ RoleArn, RoleSessionName: "keeper" }))
      .catch((error: Error) => Promise.reject(error.name === "AccessDenied" ? new NoAccess(error.message) : error));
    return {
      accessKeyId: keys?.AccessKeyId,
      secretAccessKey: keys?.SecretAccessKey,
      sessionToken: keys?.SessionToken,
      expiration: keys?.Expiration,
    };
  };
}
