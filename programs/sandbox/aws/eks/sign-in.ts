import { accountOf } from "../calls";
import { type Handler, json, parseJson } from "../handler";

const PATH = "/_sandbox/token-reviews/";
const TOKEN_PREFIX = "k8s-aws-v1.";

/** Where the API server of a cluster in that account asks whose a token is. */
export function tokenReviewUrl(awsEndpoint: string, account: string): string {
  return awsEndpoint + PATH + account;
}

/**
 * A token of `aws eks get-token` is a presigned call to STS. Whoever signs one with a key of the cluster's own
 * account is its administrator: access entries are stored, but not enforced.
 */
export const signIn: Handler = async (request, next) => {
  if (!request.path.startsWith(PATH)) return next(request);
  const owner = /\d{12}/.exec(request.path)?.[0];
  const { apiVersion, kind, spec } = parseJson<{ apiVersion: string; kind: string; spec: { token: string } }>(request);
  const call = spec.token.startsWith(TOKEN_PREFIX)
    ? Buffer.from(spec.token.slice(TOKEN_PREFIX.length), "base64url").toString()
    : "";
  const [accessKeyId, , region = ""] =
    new URLSearchParams(call.split("?")[1]).get("X-Amz-Credential")?.split("/") ?? [];
  const authenticated = accessKeyId !== undefined && (await accountOf({ accessKeyId, region }, next)) === owner;
  const user = { username: `aws:${owner}`, groups: ["system:masters"] };
  return json({ apiVersion, kind, status: { authenticated, ...(authenticated && { user }) } });
};
