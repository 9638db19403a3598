import { accountInKey, credentialsFor, DEFAULT_ACCOUNT, DEFAULT_REGION } from "./accounts";
import type { AwsRequest, Next } from "./handler";

export type Caller = Pick<AwsRequest, "accessKeyId" | "region">;

export const DEFAULT_CALLER: Caller = { ...credentialsFor(DEFAULT_ACCOUNT), region: DEFAULT_REGION };

const API_VERSIONS = {
  autoscaling: "2011-01-01",
  ec2: "2016-11-15",
  elasticloadbalancing: "2015-12-01",
  iam: "2010-05-08",
  sts: "2011-06-15",
} as const;

/** moto finds the service and region in the credential scope, and checks no signature. */
export function authorization({ accessKeyId, region }: Caller, service: string): string {
  return `AWS4-HMAC-SHA256 Credential=${accessKeyId}/20250101/${region}/${service}/aws4_request, SignedHeaders=host, Signature=0`;
}

/** Who signed a request, and for which service. All is empty if no one did. */
export function credentialScope(header = ""): Caller & { service: string } {
  const [, accessKeyId = "", region = "", service = ""] =
    /Credential=([^/]+)\/[^/]+\/([^/]+)\/([^/]+)/.exec(header) ?? [];
  return { accessKeyId, region, service };
}

/** Makes a Query API call of the emulator's own, and gives the XML of the answer. */
export async function query(
  next: Next,
  caller: Caller,
  service: keyof typeof API_VERSIONS,
  action: string,
  values: Readonly<Record<string, string>> = {},
): Promise<string> {
  const params = new URLSearchParams({ Action: action, Version: API_VERSIONS[service], ...values });
  const { status, body } = await next({
    accessKeyId: caller.accessKeyId,
    region: caller.region,
    method: "POST",
    path: "/",
    headers: { authorization: authorization(caller, service), "content-type": "application/x-www-form-urlencoded" },
    body: Buffer.from(params.toString()),
    service,
    action,
    params,
  });
  if (status >= 300) throw new Error(`${action}: ${element(body.toString(), "Message") || body.toString()}`);
  return body.toString();
}

/** The text of the first element of that name, or nothing. */
export function element(xml: string, name: string): string {
  return new RegExp(`<${name}>([^<]*)</${name}>`).exec(xml)?.[1] ?? "";
}

export async function accountOf(caller: Caller, next: Next): Promise<string> {
  return accountInKey(caller.accessKeyId) ?? element(await query(next, caller, "sts", "GetCallerIdentity"), "Account");
}
