import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import type { Cloud } from "./cloud";

/** A role's credentials, in the form that both the metadata service and the Pod Identity agent give. */
export async function roleCredentials(cloud: Cloud, RoleArn: string, RoleSessionName: string): Promise<object> {
  const { Credentials } = await cloud.client(STSClient).send(new AssumeRoleCommand({ RoleArn, RoleSessionName }));
  cloud.roles.set(Credentials?.AccessKeyId ?? "", RoleArn);
  return {
    AccessKeyId: Credentials?.AccessKeyId,
    SecretAccessKey: Credentials?.SecretAccessKey,
    Token: Credentials?.SessionToken,
    Expiration: Credentials?.Expiration?.toISOString().replace(/\.\d+/, ""),
  };
}
