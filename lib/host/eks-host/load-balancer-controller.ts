/** The AWS Load Balancer Controller, set up for the one thing that a host needs of it: TargetGroupBindings. */
import type { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Release } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import { LOAD_BALANCER_CONTROLLER_CHART } from "../../contracts/versions";
import { AwsEnvironment } from "../../core/stack";
import { json, text } from "../../core/terraform";
import { type IEksCluster, PodIdentityRole } from "../../identity/pod-identity-role";

const NAME = "aws-load-balancer-controller";
const NAMESPACE = "kube-system";

export function loadBalancerControllerRole(scope: Construct, cluster: IEksCluster, eks: EksCluster): PodIdentityRole {
  const role = new PodIdentityRole(scope, NAME, { cluster, namespace: NAMESPACE, serviceAccount: NAME });
  const arn = (service: string, resource: string): string =>
    AwsEnvironment.of(scope).arn(service, resource, { region: cluster.region });
  role.addToPolicy({
    actions: [
      "ec2:DescribeInstances",
      "ec2:DescribeNetworkInterfaces",
      "ec2:DescribeSecurityGroups",
      "ec2:DescribeVpcs",
      "elasticloadbalancing:DescribeTargetGroups",
      "elasticloadbalancing:DescribeTargetHealth",
    ],
    resources: ["*"],
  });
  role.addToPolicy({
    actions: ["elasticloadbalancing:RegisterTargets", "elasticloadbalancing:DeregisterTargets"],
    resources: [arn("elasticloadbalancing", "targetgroup/*")],
  });
  // Pods have the cluster's own group, which it opens to each load balancer.
  role.addToPolicy({
    actions: ["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"],
    resources: [arn("ec2", `security-group/${eks.vpcConfig.clusterSecurityGroupId}`)],
  });
  return role;
}

export function installLoadBalancerController(
  scope: Construct,
  provider: HelmProvider,
  host: { readonly clusterName: string; readonly region: string; readonly vpcId: string },
  { chart, values = {} }: { readonly chart?: string; readonly values?: object } = {},
): Release {
  const ours = {
    // It cannot ask the metadata service for the region and the VPC.
    ...host,
    serviceAccount: { name: NAME },
    // This webhook would make every Service on the host wait for the controller.
    enableServiceMutatorWebhook: false,
    createIngressClassResource: false,
    ingressClassParams: { create: false },
    enableShield: false,
    enableWaf: false,
    enableWafv2: false,
    podDisruptionBudget: { maxUnavailable: 1 },
  };
  return new Release(scope, NAME, {
    provider,
    name: NAME,
    namespace: NAMESPACE,
    repository: chart ? undefined : LOAD_BALANCER_CONTROLLER_CHART.repository,
    chart: text(chart ?? NAME),
    version: LOAD_BALANCER_CONTROLLER_CHART.version,
    values: [json(ours), json(values)],
    maxHistory: 3,
    upgradeInstall: true,
  });
}
