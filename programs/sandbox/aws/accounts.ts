export const DEFAULT_ACCOUNT = "123456789012";
export const DEFAULT_REGION = "us-east-1";

/** The emulated account behind each profile that every sandbox has. */
export const PROFILES = { default: DEFAULT_ACCOUNT, team: "210987654321" } as const;

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

/** The access key names the account, so any account exists as soon as someone signs in to it. */
export function credentialsFor(account: string): Credentials {
  return { accessKeyId: `SANDBOX${account}`, secretAccessKey: "sandbox" };
}

/** Keys from AssumeRole have no account in them: moto keeps track of those. */
export function accountInKey(accessKeyId: string): string | undefined {
  return /^SANDBOX(\d{12})$/.exec(accessKeyId)?.[1];
}

/** One profile of an AWS config file. */
export function profileSection(name: string, account: string): string {
  const { accessKeyId, secretAccessKey } = credentialsFor(account);
  return [
    name === "default" ? "[default]" : `[profile ${name}]`,
    `region = ${DEFAULT_REGION}`,
    `aws_access_key_id = ${accessKeyId}`,
    `aws_secret_access_key = ${secretAccessKey}\n`,
  ].join("\n");
}
