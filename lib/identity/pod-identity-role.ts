import { EksPodIdentityAssociation } from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import type { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { Role } from "./role";

/** An EKS cluster: an `EksHost`, or these facts about any other. */
export interface IEksCluster {
  /** Its name. */
  readonly clusterName: string;
  /** Its ARN. */
  readonly clusterArn: string;
  /** Its region. */
  readonly region: string;
}

/** Which pods may assume a `PodIdentityRole`. */
export interface PodIdentityRoleProps {
  /** The cluster that they run in. */
  readonly cluster: IEksCluster;
  /** Their namespace. */
  readonly namespace: string;
  /** EKS lets a service account have one role. */
  readonly serviceAccount: string;
  /**
   * The role's name in IAM.
   * @default - made from the construct's path and the cluster's region
   */
  readonly roleName?: string;
}

/** A role that the pods of one service account, in one EKS cluster, get through EKS Pod Identity. */
export class PodIdentityRole extends Role {
  /** What tells EKS to hand the role to the service account's pods. */
  public readonly association: EksPodIdentityAssociation;

  constructor(scope: Construct, id: string, props: PodIdentityRoleProps) {
    checkArguments([scope, id], "PodIdentityRole", props);
    const { cluster, namespace, serviceAccount } = props;
    super(scope, id, {
      roleName: props.roleName,
      region: cluster.region,
      trust: [
        {
          actions: ["sts:AssumeRole", "sts:TagSession"],
          // The same in every partition.
          principals: { Service: "pods.eks.amazonaws.com" },
          // Without these, an association made in any other cluster of the account could hand out the role.
          conditions: {
            StringEquals: {
              "aws:RequestTag/eks-cluster-arn": cluster.clusterArn,
              "aws:RequestTag/kubernetes-namespace": namespace,
              "aws:RequestTag/kubernetes-service-account": serviceAccount,
            },
          },
        },
      ],
    });
    this.association = new EksPodIdentityAssociation(this, "association", {
      region: cluster.region,
      clusterName: cluster.clusterName,
      namespace,
      serviceAccount,
      roleArn: this.roleArn,
    });
  }
}
