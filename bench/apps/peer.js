// The same job in aws-cdk-lib: for each stack an EKS cluster, its VPC and one Auto Scaling group. Argument: stacks.
const { KubectlV34Layer } = require("@aws-cdk/lambda-layer-kubectl-v34");
const { App, Stack } = require("aws-cdk-lib");
const { InstanceType, Vpc } = require("aws-cdk-lib/aws-ec2");
const { Cluster, KubernetesVersion } = require("aws-cdk-lib/aws-eks");

const app = new App({ outdir: process.env.CDKTF_OUTDIR });
for (let i = 0; i < Number(process.argv[2]); i++) {
  const stack = new Stack(app, `team-${i}`);
  const cluster = new Cluster(stack, "cluster", {
    version: KubernetesVersion.V1_34,
    kubectlLayer: new KubectlV34Layer(stack, "kubectl"),
    vpc: new Vpc(stack, "vpc", { maxAzs: 2, natGateways: 1 }),
    defaultCapacity: 0,
  });
  cluster.addAutoScalingGroupCapacity("pool", {
    instanceType: new InstanceType("t3.large"),
    minCapacity: 2,
    maxCapacity: 10,
  });
}
app.synth();
