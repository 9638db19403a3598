import type { Construct } from "constructs";
import type { NodeAccount } from "../contracts/keeper-settings";
import { CLUSTER_TAG, VOLUME_TAGS, interfaceTags, ownerTag } from "../contracts/tags";
import { AwsEnvironment } from "../core/stack";
import type { IGrantable, PolicyStatement } from "../identity/policy";
import { ASSUME_ACTIONS } from "../identity/role";
import { mayTag } from "./tagging";

/** All that the keeper and the teardown hook do in the account of a cluster's nodes, which is that of `scope`. */
export function keeperNodeStatements(scope: Construct, clusterName: string, region: string): PolicyStatement[] {
  const arn = (service: string, resource: string): string[] => [
    AwsEnvironment.of(scope).arn(service, resource, { region }),
  ];
  return [
    {
      actions: [
        "autoscaling:DescribeAutoScalingGroups",
        "ec2:DescribeInstances",
        "ec2:DescribeNetworkInterfaces",
        "ec2:DescribeSecurityGroups",
        "ec2:DescribeSpotInstanceRequests",
        "ec2:DescribeVolumes",
        "elasticloadbalancing:DescribeLoadBalancers",
        "elasticloadbalancing:DescribeTags",
        "elasticloadbalancing:DescribeTargetGroups",
      ],
      resources: ["*"],
    },
    {
      actions: [
        "autoscaling:CompleteLifecycleAction",
        "autoscaling:RecordLifecycleActionHeartbeat",
        "autoscaling:TerminateInstanceInAutoScalingGroup",
      ],
      resources: arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/*"),
      conditions: { StringEquals: { [`aws:ResourceTag/${CLUSTER_TAG}`]: clusterName } },
    },
    {
      actions: ["ec2:CreateTags"],
      resources: arn("ec2", "volume/*"),
      conditions: {
        StringEquals: { [`aws:ResourceTag/${ownerTag(clusterName)}`]: "owned" },
        "ForAllValues:StringEquals": { "aws:TagKeys": Object.values(VOLUME_TAGS) },
      },
    },
    mayTag(
      ["ec2:CreateTags", "elasticloadbalancing:AddTags"],
      [...arn("ec2", "volume/*"), ...arn("elasticloadbalancing", "loadbalancer/*")],
      [ownerTag(clusterName), "owned"],
    ),
    ...interfaceTags(clusterName).map(([key, value]) => ({
      actions: ["ec2:DeleteNetworkInterface"],
      resources: arn("ec2", "network-interface/*"),
      conditions: { StringEquals: { [`aws:ResourceTag/${key}`]: value } },
    })),
  ];
}

export function grantOnNodes(scope: Construct, keeper: IGrantable, clusterName: string, account: NodeAccount): void {
  const statements = account.roleArn
    ? [{ actions: ASSUME_ACTIONS, resources: [account.roleArn] }]
    : keeperNodeStatements(scope, clusterName, account.region);
  for (const statement of statements) keeper.addToPolicy(statement);
}
