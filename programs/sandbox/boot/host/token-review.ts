import type { KubeClient } from "../../host/client";

/** The service account that a token proves to this audience, as the API server judges it. */
export async function reviewToken(
  client: KubeClient,
  token: string,
  audience: string,
): Promise<{ namespace: string; serviceAccount: string } | undefined> {
  if (!token) return undefined;
  const { status } = await client.call<{ status: { authenticated?: boolean; user?: { username?: string } } }>(
    "POST",
    "/apis/authentication.k8s.io/v1/tokenreviews",
    { spec: { token, audiences: [audience] } },
  );
  const [, namespace, serviceAccount] = /^system:serviceaccount:(.+):(.+)$/.exec(status.user?.username ?? "") ?? [];
  return status.authenticated && namespace && serviceAccount ? { namespace, serviceAccount } : undefined;
}
