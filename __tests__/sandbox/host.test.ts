import { CreateSubnetCommand, CreateVpcCommand, EC2Client } from "@aws-sdk/client-ec2";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack, TerraformVariable } from "cdktf";
import { HostCluster, HostNamespace, Network, PrivateLink, Role, S3State } from "cdktf-virtual-clusters";
import { ControllerRoles } from "../../lib/addons/controller-roles";
import { NAME_LIMITS, uniqueName } from "../../lib/core/names";
import { EndpointService } from "../../lib/endpoint/endpoint-service";
import { Deployment } from "../../lib/workloads/replicated";
import { useSandbox } from "../support/sandbox";

const sandbox = useSandbox();

/** The words of a failed plan, whatever way Terraform wrapped them. */
const refusal = (plan: Promise<unknown>) =>
  plan.then(
    () => "The plan passed.",
    (error) => error.message.replace(/\s+/g, " "),
  );

test("a plan that cannot work stops, with the cause and the fix", async () => {
  const { Vpc } = await sandbox.aws("ec2", "create-vpc", "--cidr-block", "10.50.0.0/16");
  const { publicSubnetIds, privateSubnetIds, vpcId } = sandbox.host;
  const deployment = sandbox.stack((stack) => {
    const staticCredentials = { namespace: "default", secretName: "absent", principalArn: "arn:aws:iam::1:user/a" };
    const options = { path: "/any", context: "any", vpcId: Vpc.VpcId, staticCredentials, storageClass: "io2" };
    const host = HostCluster.fromKubeconfig(stack, "host", options);
    host.loadBalancerSubnets("public");
    const namespace = new HostNamespace(stack, "namespace", { host, name: "refused" });
    const container = { name: "a", image: "a", command: ["a"], requests: { cpu: "1", memory: "1Mi" } };
    new Deployment(stack, "pod", { namespace, name: "a", aws: true, containers: [container] });

    Network.fromAttributes(stack, "foreign", {
      vpcId: Vpc.VpcId,
      cidr: "10.50.0.0/16",
      subnetIds: { private: publicSubnetIds },
    });
    new Network(stack, "wide", { region: "us-west-1", zones: 4 });
    new PrivateLink(stack, "link", {
      network: Network.fromAttributes(stack, "near", {
        vpcId,
        cidr: "10.100.0.0/16",
        subnetIds: { private: privateSubnetIds },
      }),
      target: {
        serviceName: "any",
        region: "us-east-1",
        zoneIds: ["use1-az9"],
        hostname: "api.internal",
        ports: [443],
      },
    });
  }, "refused");

  const message = await refusal(deployment.plan());
  expect(message).toContain('refused/host: storageClass "io2" is not on the host. Create it, or name another.');
  expect(message).toContain(`no subnet of ${Vpc.VpcId} has the tag kubernetes.io/role/elb`);
  expect(message).toContain("names the Secret default/absent, which is missing or lacks a key");
  expect(message).toContain(`subnetIds.private has ${publicSubnetIds[0]}, which is not in ${Vpc.VpcId}`);
  expect(message).toMatch(/zones is 4, but us-west-1 has \d that can be used/);
  expect(message).toContain("the control plane in use1-az9, but PrivateLink needs one in common");
});

describe("PrivateLink across regions", () => {
  const region = "ap-northeast-2";
  const target = {
    serviceName: "any",
    region: "us-east-1",
    zoneIds: ["use1-az1"],
    hostname: "api.internal",
    ports: [443],
  };
  let vpcId: string;
  const subnets: Record<string, string> = {};

  beforeAll(async () => {
    const ec2 = sandbox.client(EC2Client, { region });
    vpcId = (await ec2.send(new CreateVpcCommand({ CidrBlock: "10.60.0.0/16" }))).Vpc!.VpcId!;
    for (const zone of [1, 2]) {
      const place = { VpcId: vpcId, AvailabilityZoneId: `apne2-az${zone}`, CidrBlock: `10.60.${zone}.0/24` };
      subnets[zone] = (await ec2.send(new CreateSubnetCommand(place))).Subnet!.SubnetId!;
    }
  });

  const link = (stack: TerraformStack, ids: string[]) => {
    const network = Network.fromAttributes(stack, "seoul", {
      region,
      vpcId,
      cidr: "10.60.0.0/16",
      subnetIds: { private: ids },
    });
    return new PrivateLink(stack, "link", { network, target });
  };

  test("avoids a zone that it does not serve", async () => {
    let address = "";
    const deployment = sandbox.stack((stack) => {
      address = `aws_vpc_endpoint.${link(stack, Object.values(subnets)).resource.friendlyUniqueId}`;
    }, "abroad");
    await deployment.apply(`-target=${address}`);
    expect((await deployment.state("aws_vpc_endpoint"))[0].values.subnet_ids).toEqual([subnets[1]]);
  });

  test("stops the plan where either end has too few others", async () => {
    const deployment = sandbox.stack((stack) => {
      link(stack, [subnets[2]]);
      const loadBalancerArn = `arn:aws:elasticloadbalancing:${region}:123456789012:loadbalancer/net/any/1`;
      const zoneIds = new TerraformVariable(stack, "zones", { default: ["apne2-az1", "apne2-az4"] }).listValue;
      new EndpointService(stack, "service", { ...target, region, zoneIds, loadBalancerArn }).allowRegion("us-east-1");
    }, "unserved");
    const message = await refusal(deployment.plan());
    expect(message).toContain(
      "the network is in the zones apne2-az2, from which PrivateLink does not reach another region",
    );
    expect(message).toContain(
      "the load balancer is in the zones apne2-az1, apne2-az4, but PrivateLink to another region needs two",
    );
  });
});

describe("one app in two regions of an account", () => {
  const grant = { actions: ["s3:ListAllMyBuckets"], resources: ["*"] };
  const trust = [{ actions: ["sts:AssumeRole"], principals: { Service: "ec2.amazonaws.com" } }];
  const app = (region: string, { shared = false, regionInName = true } = {}) =>
    sandbox.app((scope) => {
      const stack = new TerraformStack(scope, "twice");
      new AwsProvider(stack, "aws", { region });
      new S3State(stack, { bucket: "state", prefix: `${region}/` });
      const role = new Role(stack, "own", { trust });
      if (!regionInName) role.resource.name = uniqueName(role, NAME_LIMITS.role);
      Role.fromName(stack, "developers", "developers").addToPolicy(grant);
      const roles = { autoscaler: { roleName: "agreed", trustedRoleArn: "arn:aws:iam::111122223333:role/pods" } };
      if (shared) new ControllerRoles(stack, "controllers", { clusterName: "payments", region, roles });
    }).twice;

  beforeAll(async () => {
    await sandbox.aws("iam", "create-role", "--role-name=developers", "--assume-role-policy-document={}");
    await app("us-east-1", { shared: true, regionInName: false }).apply();
  });

  test("keeps the names that are deployed", async () => {
    expect(await app("us-east-1", { shared: true }).plan()).toEqual([]);
  });

  test("has roles and grants of its own in each", async () => {
    await app("eu-west-1").apply();
    const { PolicyNames } = await sandbox.aws("iam", "list-role-policies", "--role-name=developers");
    expect(PolicyNames).toHaveLength(2);
  });

  test("stops the plan at a name that a handoff fixes", async () => {
    expect(await refusal(app("eu-west-1", { shared: true }).plan())).toContain(
      "the role agreed belongs to a cluster of the same name in us-east-1",
    );
  });
});

test("a saved plan holds no token for the host", async () => {
  const deployment = sandbox.stack((stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    new HostNamespace(stack, "namespace", { host, name: "saved" });
  }, "saved");
  expect(await deployment.plan()).not.toEqual([]);
  expect(await deployment.terraform("show", "-json", "saved.tfplan")).not.toContain("k8s-aws-v1.");
});

test("a host that lacks its prerequisites stops the plan, with a fix for each", async () => {
  await sandbox.kubectl("delete", "crd/targetgroupbindings.elbv2.k8s.aws");
  await sandbox.kubectl(
    "delete",
    "--namespace=kube-system",
    "daemonset/eks-pod-identity-agent",
    "configmap/amazon-vpc-cni",
  );
  await sandbox.kubectl("annotate", "storageclass/gp3", "storageclass.kubernetes.io/is-default-class-");

  const deployment = sandbox.stack((stack) => HostCluster.fromEks(stack, "host", { clusterName: "platform" }), "bare");
  const message = await refusal(deployment.plan());
  expect(message).toContain("Install the AWS Load Balancer Controller.");
  expect(message).toContain("the host has no default StorageClass");
  expect(message).toContain("Install the EKS add-on eks-pod-identity-agent");
  expect(message).toContain("Set enableNetworkPolicy on the vpc-cni add-on");
});
