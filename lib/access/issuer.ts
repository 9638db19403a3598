import { CloudfrontDistribution } from "@cdktf/provider-aws/lib/cloudfront-distribution";
import { CloudfrontOriginAccessControl } from "@cdktf/provider-aws/lib/cloudfront-origin-access-control";
import { S3Bucket } from "@cdktf/provider-aws/lib/s3-bucket";
import { S3BucketPolicy } from "@cdktf/provider-aws/lib/s3-bucket-policy";
import { S3BucketPublicAccessBlock } from "@cdktf/provider-aws/lib/s3-bucket-public-access-block";
import { Construct } from "constructs";
import { ISSUER_DOCUMENTS } from "../contracts/keeper-settings";
import { CLUSTER_TAG } from "../contracts/tags";
import { type PolicyStatement, policyDocument } from "../identity/policy";
import type { Keeper } from "../keeper/keeper";
import { WorkloadIdentity } from "./workload-identity";

export interface IssuerProps {
  readonly servedBy: "s3" | "cloudfront";
  readonly clusterName: string;
  readonly region: string;
}

/** AWS's managed policy `CachingDisabled`: a new key must be seen at once, and IAM asks seldom. */
const NO_CACHING = "4135ea2d-6df8-44a3-9df3-4b5a84be39ad";

/** The public URL at which anyone can get the keys that verify a cluster's service-account tokens. */
export class Issuer extends Construct {
  public readonly url: string;
  public readonly bucket: S3Bucket;
  public readonly distribution?: CloudfrontDistribution;
  /** With it, the documents can be read. */
  public readonly policy: S3BucketPolicy;
  public readonly documentArns: string[];
  public readonly region: string;

  constructor(scope: Construct, id: string, props: IssuerProps) {
    super(scope, id);
    const { clusterName, region, servedBy } = props;
    this.region = region;
    this.bucket = new S3Bucket(this, "bucket", {
      region,
      bucketPrefix: `${clusterName}-`,
      // The keeper writes the documents, and can write them again.
      forceDestroy: true,
      tags: { [CLUSTER_TAG]: clusterName },
    });
    const bucket = this.bucket.bucket;
    this.documentArns = Object.values(ISSUER_DOCUMENTS).map((key) => `${this.bucket.arn}/${key}`);
    if (servedBy === "cloudfront") this.distribution = this.distribute(clusterName);
    this.url = `https://${this.distribution?.domainName ?? this.bucket.bucketRegionalDomainName}`;

    const isPrivate = this.distribution !== undefined;
    const block = new S3BucketPublicAccessBlock(this, "public-access", {
      region,
      bucket,
      blockPublicAcls: true,
      ignorePublicAcls: true,
      blockPublicPolicy: isPrivate,
      restrictPublicBuckets: isPrivate,
    });
    const readers: Partial<PolicyStatement> = this.distribution
      ? {
          principals: { Service: "cloudfront.amazonaws.com" },
          conditions: { StringEquals: { "aws:SourceArn": this.distribution.arn } },
        }
      : { principals: { AWS: "*" } };
    this.policy = new S3BucketPolicy(this, "policy", {
      region,
      bucket,
      policy: policyDocument([{ actions: ["s3:GetObject"], resources: this.documentArns, ...readers }]),
      dependsOn: [block],
    });
  }

  private distribute(clusterName: string): CloudfrontDistribution {
    const access = new CloudfrontOriginAccessControl(this, "origin-access", {
      name: this.bucket.bucket,
      originAccessControlOriginType: "s3",
      signingBehavior: "always",
      signingProtocol: "sigv4",
    });
    const originId = "bucket";
    const methods = ["GET", "HEAD"];
    return new CloudfrontDistribution(this, "distribution", {
      enabled: true,
      comment: `The token issuer of the cluster ${clusterName}`,
      origin: [{ originId, domainName: this.bucket.bucketRegionalDomainName, originAccessControlId: access.id }],
      defaultCacheBehavior: {
        targetOriginId: originId,
        allowedMethods: methods,
        cachedMethods: methods,
        cachePolicyId: NO_CACHING,
        viewerProtocolPolicy: "https-only",
      },
      restrictions: { geoRestriction: { restrictionType: "none" } },
      viewerCertificate: { cloudfrontDefaultCertificate: true },
    });
  }
}

/** Has a keeper publish an issuer's documents, and this account trust it once they can be read. */
export function trustIssuer(scope: Construct, issuer: Issuer, keeper: Keeper, region: string): WorkloadIdentity {
  const { url } = issuer;
  keeper.role.addToPolicy({ actions: ["s3:PutObject"], resources: issuer.documentArns });
  keeper.addChore("issuer", { url, bucket: issuer.bucket.bucket, region: issuer.region }, [issuer.policy]);
  return new WorkloadIdentity(scope, "workload-identity", { issuerUrl: url, region, dependsOn: [keeper.ready] });
}
