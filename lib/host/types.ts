import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import type { IConstruct } from "constructs";
import type { IEksCluster } from "../identity/pod-identity-role";
import type { Subnets } from "../network/types";

/**
 * A Secret on the host with the keys `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. The identity behind them needs
 * no permission of its own: each pod uses it only to assume that pod's role. Terraform copies the Secret to each
 * cluster's namespace, so the keys are in its state.
 */
export interface StaticCredentials {
  /** The Secret's namespace. */
  readonly namespace: string;
  /** The Secret's name. */
  readonly secretName: string;
  /** The IAM user that the keys belong to. */
  readonly principalArn: string;
}

/** How pods on a host get their AWS roles. */
export type PodAccess = { readonly podIdentity: IEksCluster } | { readonly staticCredentials: StaticCredentials };

/** Subnets for a load balancer, one in each zone. */
export interface LoadBalancerSubnets extends Subnets {
  readonly zoneNames: string[];
  readonly cidrs: string[];
}

/** What the library reads of a `HostCluster`. */
export interface IHostCluster extends IConstruct {
  readonly kubernetes: KubernetesProvider;
  readonly helm: HelmProvider;
  readonly region: string;
  readonly vpcId: string;
  /** Every IPv4 range of the VPC. */
  readonly vpcCidrs: string[];
  /** The class of control planes' volumes, or `undefined` for the host's default class. */
  readonly storageClass: string | undefined;
  readonly backupStore: IBackupStore | undefined;
  readonly podAccess: PodAccess;
  /** The API version of the host's TargetGroupBinding, and the tags that its controller wants on a target group. */
  readonly targetGroups: { readonly apiVersion: string; readonly tags?: Record<string, string> };
  loadBalancerSubnets(tier: "public" | "private"): LoadBalancerSubnets;
}

/** Where backups go: a `BackupStore`, or these facts about one that another app deploys. */
export interface IBackupStore {
  /** The bucket, which must be in the host's account. */
  readonly bucketName: string;
  /**
   * The bucket's region.
   * @default - the host's
   */
  readonly region?: string;
  /**
   * The customer key that the bucket encrypts with, if it has one.
   * @default - it has none
   */
  readonly kmsKeyArn?: string;
}
