/** Does with a service-account token what STS would. */
import { createPublicKey, verify } from "node:crypto";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Principal } from "./iam";
import type { TestSandbox } from "./sandbox";

/** The simulator drops the condition keys of an issuer that it does not know, so ours borrow this one's name. */
const KNOWN_ISSUER = "accounts.google.com";

const decode = (part: string) => JSON.parse(Buffer.from(part, "base64url").toString());

export const claimsOf = (token: string) => decode(token.split(".")[1]);

/** The JSON at a bucket's public URL, from the emulator. */
async function published(sandbox: TestSandbox, url: string) {
  const [, Bucket, Key] = /^https:\/\/([^.]+)\.s3\.[\w-]+\.amazonaws\.com\/(.+)$/.exec(url)!;
  const { Body } = await sandbox.client(S3Client).send(new GetObjectCommand({ Bucket, Key }));
  return JSON.parse(await Body!.transformToString());
}

/** Whether a token is signed by one of the keys that an issuer's discovery document leads to. */
export async function isSignedBy(sandbox: TestSandbox, issuer: string, token: string) {
  const discovery = await published(sandbox, `${issuer}/.well-known/openid-configuration`);
  const [header, payload, signature] = token.split(".");
  const { alg, kid } = decode(header);
  const key = (await published(sandbox, discovery.jwks_uri)).keys.find((it) => it.kid === kid);
  if (discovery.issuer !== issuer || !discovery.id_token_signing_alg_values_supported.includes(alg) || !key)
    return false;
  const publicKey = { key: createPublicKey({ key, format: "jwk" }), dsaEncoding: "ieee-p1363" } as const;
  return verify("sha256", Buffer.from(`${header}.${payload}`), publicKey, Buffer.from(signature, "base64url"));
}

/** Whether a role's trust policy lets in a token with these claims. */
export function trusts(
  role: { arn: string; trust: object },
  { iss, sub, aud }: { iss: string; sub: string; aud: string[] },
) {
  const issuer = iss.replace("https://", "");
  return new Principal(role.arn.replace(/role\/.*/, `oidc-provider/${issuer}`)).may({
    action: "sts:AssumeRoleWithWebIdentity",
    resource: role.arn,
    resourcePolicy: JSON.stringify(role.trust).replaceAll(`"${issuer}:`, `"${KNOWN_ISSUER}:`),
    context: { [`${KNOWN_ISSUER}:sub`]: sub, [`${KNOWN_ISSUER}:aud`]: aud[0] },
  });
}
