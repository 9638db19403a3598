import type { CloudfrontDistribution } from "@cdktf/provider-aws/lib/cloudfront-distribution";
import type { S3Bucket } from "@cdktf/provider-aws/lib/s3-bucket";
import type { TerraformResource } from "cdktf";
import type { WorkloadIdentity } from "../access/workload-identity";
import type { Role } from "../identity/role";

/** A program on the host that drives AWS for a cluster. */
export interface AddonController {
  /** Its IAM role. Where the nodes are in another account, it may only assume the role there. */
  readonly role: Role;
  /** Its Deployment on the host. */
  readonly resource: TerraformResource;
}

/** What makes a cluster work like a managed one. Each is there if it is on. */
export interface Addons {
  /** AWS's cloud controller. */
  readonly cloudController?: AddonController;
  /** The controller of the EBS CSI driver. */
  readonly ebsCsi?: AddonController;
  /** The cluster-autoscaler. */
  readonly autoscaler?: AddonController;
  /** Where the keys that verify the cluster's service-account tokens are published. */
  readonly issuer?: {
    /** What a `WorkloadIdentity` in another account or stack needs. */
    readonly url: string;
    /** It holds the two documents. */
    readonly bucket: S3Bucket;
    /** It serves them, with `servedBy: "cloudfront"`. */
    readonly distribution?: CloudfrontDistribution;
  };
  /** This account's trust in the issuer. */
  readonly workloadIdentity?: WorkloadIdentity;
}
