import { S3Backend, type TerraformStack } from "cdktf";
import { checkArguments } from "./check-arguments";
import { BUCKET_NAME } from "../contracts/names";
import { refuse, requireLiterals } from "./errors";

/** Where an `S3State` keeps a stack's state. */
export interface S3StateProps {
  /** A bucket that exists already. Turn its versioning on. */
  readonly bucket: string;
  /**
   * The bucket's region.
   * @default - `AWS_REGION`, when Terraform runs
   */
  readonly region?: string;
  /**
   * Put before each stack's key, for apps that share a bucket.
   * @default - none
   */
  readonly prefix?: string;
  /**
   * A customer key to encrypt with.
   * @default - S3's own key
   */
  readonly kmsKeyArn?: string;
}

/**
 * Keeps a stack's state in S3, under `<prefix><stack>.tfstate`, encrypted and locked. State holds clusters' private
 * keys. The lock is an object beside it, which takes Terraform or OpenTofu 1.10.
 */
export class S3State extends S3Backend {
  constructor(stack: TerraformStack, props: S3StateProps) {
    checkArguments(stack, "S3State", props);
    const { bucket, region, prefix = "", kmsKeyArn } = props;
    requireLiterals(stack, { bucket, region, prefix, kmsKeyArn });
    refuse(stack, [
      !BUCKET_NAME.test(bucket) &&
        `bucket "${bucket}" is not the name of an S3 bucket. Give the name alone, without s3:// or a path.`,
      /^\/|\/\//.test(prefix) && `prefix "${prefix}" has an empty folder name. Write it like "fleet/".`,
    ]);
    super(stack, { bucket, region, key: `${prefix}${stack.node.id}.tfstate`, encrypt: true, kmsKeyId: kmsKeyArn });
    // cdktf's S3 backend is older than this setting.
    this.addOverride("use_lockfile", true);
  }
}
