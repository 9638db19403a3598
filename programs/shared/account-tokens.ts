/** Tokens of service accounts in `kube-system`. They end with their account, which is how they are revoked. */
import type { KubeApi } from "./kube-api";

export const ACCOUNTS = "/api/v1/namespaces/kube-system/serviceaccounts";

export async function issueToken(api: KubeApi, account: string, expirationSeconds: number): Promise<string> {
  const request = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: { expirationSeconds } };
  return (await api.create<{ status: { token: string } }>(`${ACCOUNTS}/${account}/token`, request)).status.token;
}

/** When a token was issued and when it ends, in milliseconds. The API may grant less time than was asked for. */
export function tokenPeriod(token: string): { from: number; to: number } {
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  const { iat, exp } = JSON.parse(claims) as { iat: number; exp: number };
  return { from: iat * 1000, to: exp * 1000 };
}

/** Whether the API takes a token as that account's, and less than a quarter of its life is over. */
export async function isFresh(api: KubeApi, account: string, token: string): Promise<boolean> {
  const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
  const { status } = await api.create<{ status: { user?: { username?: string } } }>(
    "/apis/authentication.k8s.io/v1/tokenreviews",
    review,
  );
  if (status.user?.username !== `system:serviceaccount:kube-system:${account}`) return false;
  const { from, to } = tokenPeriod(token);
  return Date.now() < from + (to - from) / 4;
}
