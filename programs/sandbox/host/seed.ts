import { DEFAULT_ACCOUNT, DEFAULT_REGION } from "../aws/accounts";
import { DEFAULT_CALLER, element, query } from "../aws/calls";
import { type Eks, vpcConfig } from "../aws/eks/service";
import type { Next } from "../aws/handler";
import type { SeededHost } from "../runtime";
import { installPlatform } from "../vcluster/platform";
import { installAddon, installCrd } from "./addons";

export const HOST_NAME = "platform";

/** Makes the EKS cluster that every sandbox has, with all that a host must have. */
export async function seedHost(eks: Eks, aws: Next): Promise<SeededHost> {
  const network = await seedNetwork(aws);
  const roleArn = `arn:aws:iam::${DEFAULT_ACCOUNT}:role/${HOST_NAME}`;
  const resourcesVpcConfig = { subnetIds: network.privateSubnetIds };
  const cluster = await eks.create(DEFAULT_CALLER, { name: HOST_NAME, roleArn, resourcesVpcConfig }, aws);

  const { client, kubeconfig } = cluster.api;
  await installAddon(client, "eks-pod-identity-agent");
  await installAddon(client, "vpc-cni", { enableNetworkPolicy: "true" });
  await installCrd(client, "elbv2.k8s.aws", "v1beta1", "TargetGroupBinding");
  await installPlatform(client);
  await client.call("POST", "/apis/storage.k8s.io/v1/storageclasses", {
    metadata: { name: "gp3", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: "ebs.csi.aws.com",
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
  });
  return {
    name: HOST_NAME,
    client,
    kubeconfig,
    ...network,
    securityGroupId: vpcConfig(cluster).clusterSecurityGroupId,
  };
}

async function seedNetwork(aws: Next): Promise<Pick<SeededHost, "vpcId" | "publicSubnetIds" | "privateSubnetIds">> {
  const ec2 = (action: string, values: Record<string, string>): Promise<string> =>
    query(aws, DEFAULT_CALLER, "ec2", action, values);
  const tag = (id: string, key: string, value: string): Promise<string> =>
    ec2("CreateTags", { "ResourceId.1": id, "Tag.1.Key": key, "Tag.1.Value": value });

  const VpcId = element(await ec2("CreateVpc", { CidrBlock: "10.100.0.0/16" }), "vpcId");
  await tag(VpcId, "Name", HOST_NAME);
  const tier = async (role: string, firstBlock: number): Promise<string[]> => {
    const ids: string[] = [];
    for (const [index, zone] of ["a", "b", "c"].entries()) {
      const place = { CidrBlock: `10.100.${firstBlock + index * 16}.0/20`, AvailabilityZone: DEFAULT_REGION + zone };
      const id = element(await ec2("CreateSubnet", { VpcId, ...place }), "subnetId");
      await tag(id, `kubernetes.io/role/${role}`, "1");
      ids.push(id);
    }
    return ids;
  };
  const publicSubnetIds = await tier("elb", 0);
  const privateSubnetIds = await tier("internal-elb", 128);

  const GatewayId = element(await ec2("CreateInternetGateway", {}), "internetGatewayId");
  await ec2("AttachInternetGateway", { InternetGatewayId: GatewayId, VpcId });
  const RouteTableId = element(await ec2("CreateRouteTable", { VpcId }), "routeTableId");
  await ec2("CreateRoute", { RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  for (const SubnetId of publicSubnetIds) await ec2("AssociateRouteTable", { RouteTableId, SubnetId });
  return { vpcId: VpcId, publicSubnetIds, privateSubnetIds };
}
