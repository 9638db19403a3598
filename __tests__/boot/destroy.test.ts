/** Two clusters in one VPC are destroyed, one with a dead control plane. A stand-in plays the EBS driver. */
import {
  CreateVolumeCommand,
  DescribeSecurityGroupsCommand,
  DescribeVolumesCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { DescribeLoadBalancersCommand, ElasticLoadBalancingClient } from "@aws-sdk/client-elastic-load-balancing";
import { HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { ownerTag } from "../../lib/contracts/tags";
import { tagOf } from "../../programs/shared/aws";
import { useBootedSandbox } from "../support/boot";
import { runCommand } from "../support/keeper";
import { type Deployment, until } from "../support/sandbox";

const sandbox = useBootedSandbox();
const names = { alive: "", dead: "", neighbour: "neighbour" };
let deployment: Deployment;

const volume = (name: string, reclaimPolicy: string) => [
  {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name },
    provisioner: "ebs.csi.aws.com",
    reclaimPolicy,
  },
  {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: { storageClassName: name, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  },
];
const manifests = [
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
  },
  ...volume("scratch", "Delete"),
  ...volume("records", "Retain"),
];

/** What controllers have made, in AWS's own words and not by way of `sweep`. */
async function inAws() {
  const ec2 = sandbox.client(EC2Client);
  const { Volumes = [] } = await ec2.send(new DescribeVolumesCommand({}));
  const { SecurityGroups = [] } = await ec2.send(new DescribeSecurityGroupsCommand({}));
  const { LoadBalancerDescriptions = [] } = await sandbox
    .client(ElasticLoadBalancingClient)
    .send(new DescribeLoadBalancersCommand({}));
  const owner = (resource) => Object.keys(names).find((key) => tagOf(resource, ownerTag(names[key])));
  const groups = SecurityGroups.filter(({ GroupName }) => GroupName!.startsWith("k8s-elb-"));
  return [
    ...Volumes.filter(owner).map((it) => `${owner(it)} volume ${tagOf(it, "virtual-clusters/reclaim")}`),
    ...groups.map((it) => `${owner(it)} security group`),
    ...LoadBalancerDescriptions.map(({ LoadBalancerName }) => {
      return `${owner(groups.find(({ GroupName }) => GroupName === `k8s-elb-${LoadBalancerName}`) ?? {})} load balancer`;
    }),
  ].sort();
}

const allOf = (cluster: string) =>
  ["load balancer", "security group", "volume Delete", "volume Retain"].map((it) => `${cluster} ${it}`);

beforeAll(async () => {
  const Tags = Object.entries({
    [ownerTag("neighbour")]: "owned",
    CSIVolumeName: "a",
    "virtual-clusters/reclaim": "Delete",
  });
  const TagSpecifications = [{ ResourceType: "volume" as const, Tags: Tags.map(([Key, Value]) => ({ Key, Value })) }];
  await sandbox
    .client(EC2Client)
    .send(new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 1, TagSpecifications }));

  deployment = sandbox.stack((stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const props = { host, network: new Network(stack, "network"), autoscaler: false, manifests };
    names.alive = new VirtualCluster(stack, "alive", props).clusterName;
    names.dead = new VirtualCluster(stack, "dead", { ...props, teardown: { timeoutSeconds: 15 } }).clusterName;
  });
  await deployment.apply();
  const expected = [...allOf("alive"), ...allOf("dead"), "neighbour volume Delete"];
  await until("the controllers", async () => String(await inAws()) === String(expected)).catch(async () => {
    throw new Error(`The controllers made only: ${await inAws()}`);
  });
});

test("a destroy leaves of a live cluster only its retained volume, and stops at a dead one, pointing to sweep", async () => {
  await sandbox.kubectl("scale", `--namespace=${names.dead}`, "--replicas=0", "deployment/api-server");
  await sandbox.kubectl(
    "delete",
    `--namespace=${names.dead}`,
    "pods",
    "--selector=app.kubernetes.io/name=api-server",
    "--grace-period=1",
  );

  const failure = await deployment.destroy().then(String, (error) => error.message.replace(/\s+/g, " "));
  expect(failure).toContain("run-virtual-clusters-sweep");
  expect(await inAws()).toEqual(["alive volume Retain", ...allOf("dead"), "neighbour volume Delete"]);
  const job = "job/teardown-unfinished--run-virtual-clusters-sweep";
  expect(await sandbox.kubectl("logs", `--namespace=${names.dead}`, job)).toContain(
    `virtual-clusters sweep ${names.dead}`,
  );
});

test("after sweep the destroy goes through, and only retained volumes and the neighbour's remain", async () => {
  expect(await runCommand(sandbox, "sweep", names.dead, "--delete", "--assume-dead")).toMatchObject({ status: 0 });
  await deployment.destroy();
  expect(await deployment.state()).toEqual([]);
  expect(await inAws()).toEqual(["alive volume Retain", "dead volume Retain", "neighbour volume Delete"]);
  expect(await runCommand(sandbox, "sweep", names.alive)).toEqual({
    status: 0,
    text: expect.stringMatching(/^kept +volume vol-\w+ \(default\/records\)/),
  });
});
