import { S3Bucket } from "@cdktf/provider-aws/lib/s3-bucket";
import { S3BucketLifecycleConfiguration } from "@cdktf/provider-aws/lib/s3-bucket-lifecycle-configuration";
import { S3BucketPolicy } from "@cdktf/provider-aws/lib/s3-bucket-policy";
import { S3BucketPublicAccessBlock } from "@cdktf/provider-aws/lib/s3-bucket-public-access-block";
import { S3BucketServerSideEncryptionConfigurationA } from "@cdktf/provider-aws/lib/s3-bucket-server-side-encryption-configuration";
import { S3BucketVersioningA } from "@cdktf/provider-aws/lib/s3-bucket-versioning";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { stagingKey } from "../contracts/backups";
import { BUCKET_NAME } from "../contracts/names";
import { checkArguments } from "../core/check-arguments";
import { integerProblem, refuse } from "../core/errors";
import { uniqueName } from "../core/names";
import { AwsEnvironment } from "../core/stack";
import type { IBackupStore } from "../host/types";
import { policyDocument } from "../identity/policy";

/** A bucket's name has 63 characters at most, of which the account and the region may take 31. */
const NAME_LENGTH = 32;
/** How long a backup that expired, or was deleted or overwritten, can still be brought back. */
const GRACE_DAYS = 7;
/** What a cluster's name can start with. */
const FIRST_LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** The settings of a `BackupStore`. */
export interface BackupStoreProps {
  /**
   * How long a backup is kept, whether or not its cluster still exists. A copy of each cluster's newest never expires.
   * @default 30
   */
  readonly retentionDays?: number;
  /**
   * The bucket's name.
   * @default - made from the construct's path, the account and the region
   */
  readonly bucketName?: string;
  /**
   * The bucket's region.
   * @default - the AWS provider's
   */
  readonly region?: string;
  /**
   * A customer key to encrypt with. Reading a backup then takes the right to use the key, too.
   * @default - S3's own keys
   */
  readonly kmsKeyArn?: string;
}

/** A private, encrypted, versioned bucket for backups. It belongs in a stack of its own, to outlive any cluster. */
export class BackupStore extends Construct implements IBackupStore {
  /** The bucket's name. */
  public readonly bucketName: string;
  /** The bucket's region. */
  public readonly region: string;
  /** The customer key that it encrypts with, if it has one. */
  public readonly kmsKeyArn?: string;
  /** The resource, for what the props lack. */
  public readonly bucket: S3Bucket;

  constructor(scope: Construct, id: string, props?: BackupStoreProps);
  /**
   * A store for the one cluster of that name, which goes with it.
   * @internal
   */
  constructor(scope: Construct, id: string, props: BackupStoreProps, owner: string);
  constructor(scope: Construct, id: string, props: BackupStoreProps = {}, owner?: string) {
    super(scope, id);
    checkArguments(this, "BackupStore", props);
    const { retentionDays = 30, kmsKeyArn } = props;
    refuse(this, [integerProblem("retentionDays", retentionDays, 1, 36500), ...storeProblems(props)]);
    const aws = AwsEnvironment.of(this);
    const region = props.region ?? aws.region;

    // Without force_destroy, a destroy stops at a bucket that still holds backups.
    this.bucket = new S3Bucket(this, "bucket", {
      region,
      bucket: props.bucketName ?? `${uniqueName(this, NAME_LENGTH)}-${aws.account}-${region}`,
      forceDestroy: owner === undefined ? undefined : true,
    });
    this.bucketName = this.bucket.bucket;
    this.region = this.bucket.region;
    this.kmsKeyArn = kmsKeyArn;

    const place = { region, bucket: this.bucket.id };
    new S3BucketServerSideEncryptionConfigurationA(this, "encryption", {
      ...place,
      rule: [
        {
          applyServerSideEncryptionByDefault: {
            sseAlgorithm: kmsKeyArn ? "aws:kms" : "AES256",
            kmsMasterKeyId: kmsKeyArn,
          },
          // S3 blocks it in every new bucket, and if it is left out the provider shows that as a change for ever.
          blockedEncryptionTypes: ["SSE-C"],
        },
      ],
    });
    const access = new S3BucketPublicAccessBlock(this, "access", {
      ...place,
      blockPublicAcls: true,
      blockPublicPolicy: true,
      ignorePublicAcls: true,
      restrictPublicBuckets: true,
    });
    new S3BucketPolicy(this, "policy", {
      ...place,
      policy: policyDocument([
        {
          effect: "Deny",
          principals: { AWS: "*" },
          actions: ["s3:*"],
          resources: [this.bucket.arn, `${this.bucket.arn}/*`],
          conditions: { Bool: { "aws:SecureTransport": "false" } },
        },
      ]),
      // S3 refuses the one while the other is being written.
      dependsOn: [access],
    });
    const versioning = new S3BucketVersioningA(this, "versioning", {
      ...place,
      versioningConfiguration: { status: "Enabled" },
    });
    new S3BucketLifecycleConfiguration(this, "retention", {
      ...place,
      rule: [
        {
          id: "retention",
          status: "Enabled",
          filter: [{ prefix: "" }],
          noncurrentVersionExpiration: [{ noncurrentDays: GRACE_DAYS }],
          abortIncompleteMultipartUpload: [{ daysAfterInitiation: 1 }],
        },
        // A rule cannot leave a prefix out, so these name every one but that of the newest copies.
        ...[...(owner === undefined ? FIRST_LETTERS : [`${owner}/`]), stagingKey("")].map((prefix) => ({
          id: `expire-${prefix}`,
          status: "Enabled",
          filter: [{ prefix }],
          expiration: [{ days: retentionDays }],
        })),
      ],
      dependsOn: [versioning],
    });
  }
}

export function storeProblems({ bucketName, kmsKeyArn }: Partial<IBackupStore>): (string | false)[] {
  const fails = (value: string | undefined, shape: RegExp): boolean =>
    value !== undefined && !Token.isUnresolved(value) && !shape.test(value);
  return [
    fails(bucketName, BUCKET_NAME) &&
      `bucketName is "${bucketName}". Give 3 to 63 lower-case letters, digits, dots and hyphens.`,
    fails(kmsKeyArn, /^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/) &&
      `kmsKeyArn is "${kmsKeyArn}". Give the key's ARN: IAM policies take neither an id nor an alias.`,
  ];
}
