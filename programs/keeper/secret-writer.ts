import {
  GetSecretValueCommand,
  PutSecretValueCommand,
  ResourceNotFoundException,
  SecretsManagerClient,
} from "@aws-sdk/client-secrets-manager";
import type { SecretLocation } from "../../lib/contracts/keeper-settings";
import { awsConfig } from "../shared/aws";

/** Secrets Manager keeps each value for a day at least, and refuses more once it has too many. */
const QUOTA_INTERVAL_MS = 10 * 60_000;

/** The value of a secret in Secrets Manager. */
export class SecretWriter {
  private readonly client: SecretsManagerClient;
  private repairedAt = -Infinity;

  constructor(private readonly location: SecretLocation) {
    this.client = new SecretsManagerClient(awsConfig(location.region));
  }

  public async read(): Promise<string | undefined> {
    try {
      return (await this.client.send(new GetSecretValueCommand({ SecretId: this.location.secretArn }))).SecretString;
    } catch (error) {
      // A secret with no value yet answers the same as a missing one. Writing tells them apart.
      if (error instanceof ResourceNotFoundException) return undefined;
      throw error;
    }
  }

  /** Writes the first value, or one that is due. */
  public async write(value: string): Promise<void> {
    await this.client.send(new PutSecretValueCommand({ SecretId: this.location.secretArn, SecretString: value }));
  }

  /** Writes out of turn. Whatever keeps undoing the keeper's work must not use up the quota that renewals need. */
  public async repair(value: string): Promise<void> {
    if (Date.now() - this.repairedAt < QUOTA_INTERVAL_MS) {
      throw new Error(`${this.location.secretArn} needs a new value again. It gets one 10 minutes after the last.`);
    }
    await this.write(value);
    this.repairedAt = Date.now();
  }
}
