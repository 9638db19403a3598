import { HostCluster, HostNamespace, Network, PrivateLink } from "cdktf-virtual-clusters";
import { Deployment } from "../../lib/host/workload";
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
