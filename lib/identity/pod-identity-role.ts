import { EksPodIdentityAssociation } from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import type { Construct } from "constructs";
import { Role } from "./role";

export interface IEksCluster {
  readonly clusterName: string;
  readonly clusterArn: string;
  readonly region: string;
}

export interface PodIdentityRoleProps {
  readonly cluster: IEksCluster;
  readonly namespace: string;
  /** EKS lets a service account have one role. */
  readonly serviceAccount: string;
  /** @default - made from the construct's path and the cluster's region */
  readonly roleName?: string;
}

/** A role that the pods of one service account, in one EKS cluster, get through EKS Pod Identity. */
export class PodIdentityRole extends Role {
  public readonly association: EksPodIdentityAssociation;

  constructor(scope: Construct, id: string, props: PodIdentityRoleProps) {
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
