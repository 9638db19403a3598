import type { IGrantable } from "./policy";

export interface SecretAttributes {
  /** The whole ARN, which another account needs. */
  readonly secretArn: string;
  readonly region: string;
  /** The customer key that encrypts it, if it has one. */
  readonly kmsKeyArn?: string;
}

/** A secret in Secrets Manager, in this account or another. */
export class SecretReference implements SecretAttributes {
  public readonly secretArn: string;
  public readonly region: string;
  public readonly kmsKeyArn?: string;

  constructor(attributes: SecretAttributes) {
    this.secretArn = attributes.secretArn;
    this.region = attributes.region;
    this.kmsKeyArn = attributes.kmsKeyArn;
  }

  /** A shell command that prints the value. */
  public get readCommand(): string {
    return `aws secretsmanager get-secret-value --region ${this.region} --secret-id ${this.secretArn} --query SecretString --output text`;
  }

  public grantRead(grantee: IGrantable): void {
    this.grant(grantee, ["GetSecretValue"], ["Decrypt"]);
  }

  public grantReadWrite(grantee: IGrantable): void {
    this.grant(grantee, ["GetSecretValue", "PutSecretValue"], ["Decrypt", "GenerateDataKey"]);
  }

  private grant(grantee: IGrantable, onSecret: string[], onKey: string[]): void {
    grantee.addToPolicy({ actions: onSecret.map((it) => `secretsmanager:${it}`), resources: [this.secretArn] });
    if (this.kmsKeyArn === undefined) return;
    grantee.addToPolicy({
      actions: onKey.map((it) => `kms:${it}`),
      resources: [this.kmsKeyArn],
      conditions: { StringEquals: { "kms:EncryptionContext:SecretARN": this.secretArn } },
    });
  }
}
