import type { IncomingMessage } from "node:http";
import { authorization, DEFAULT_CALLER } from "../../aws/calls";
import type { SeededHost } from "../../runtime";
import type { Cloud } from "../aws/cloud";
import { roleCredentials } from "../aws/role-credentials";
import type { Reply } from "../http";
import { reviewToken } from "./token-review";

/** Plays the EKS Pod Identity agent: it trades a pod's token for the credentials of its service account's role. */
export async function podIdentityAgent(host: SeededHost, cloud: Cloud, request: IncomingMessage): Promise<Reply> {
  if (request.url !== "/v1/credentials") return [404, "404 page not found"];
  const account = await reviewToken(host.client, request.headers.authorization ?? "", "pods.eks.amazonaws.com");
  if (!account) return [400, "InvalidTokenException: The token included in the request is not valid."];

  const url = `${cloud.endpoint}/clusters/${host.name}/pod-identity-associations?${new URLSearchParams(account)}`;
  const response = await fetch(url, { headers: { authorization: authorization(DEFAULT_CALLER, "eks") } });
  const { associations } = (await response.json()) as { associations: { roleArn: string }[] };
  const role = associations[0]?.roleArn;
  if (!role) return [404, "ResourceNotFoundException: The token has no service account role association."];
  const credentials = await roleCredentials(cloud, role, `eks-${host.name}-${account.serviceAccount}`.slice(0, 64));
  return [
    200,
    JSON.stringify({ ...credentials, AccountId: role.split(":")[4] }),
    { "content-type": "application/json" },
  ];
}
