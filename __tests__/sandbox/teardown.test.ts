/** The hook and `sweep` with no controllers at all: the test makes and removes what they would. */
import * as ec2 from "@aws-sdk/client-ec2";
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as v2 from "@aws-sdk/client-elastic-load-balancing-v2";
import { CLUSTER_TAG, ownerTag } from "../../lib/contracts/tags";
import { Teardown } from "../../lib/keeper/teardown";
import { tagOf } from "../../programs/shared/aws";
import { runCommand, useKeeper } from "../support/keeper";
import { type Deployment, until, useSandbox } from "../support/sandbox";

const NAME = "payments";
const CORE = "/api/v1/namespaces/default";
const ZONE = "us-east-1a";

const sandbox = useSandbox();
const keeper = useKeeper(sandbox, NAME, "us-east-1");
let deployment: Deployment;
let release: string;
let own: Awaited<ReturnType<typeof makeResources>>;

const cluster =
  (options = {}) =>
  (stack) =>
    new Teardown(stack, "teardown", { ...keeper.declare(stack), enabled: true, timeoutSeconds: 10, ...options });
const inEc2 = (command) => sandbox.client(ec2.EC2Client).send<any, any>(command);
const tags = (values: object) => Object.entries(values).map(([Key, Value]) => ({ Key, Value }));
const service = (name, type) => ({ metadata: { name }, spec: { type, ports: [{ port: 80 }] } });
const sweep = (...args: string[]) => runCommand(sandbox, "sweep", ...args);
const left = async (name: string) => JSON.parse((await sweep(name, "--json")).text).resources;
const hookJobs = async () => (await keeper.onHost("jobs")).items;

/** Runs the pod of the Job that Helm has started. */
async function runHook() {
  const pod = await keeper.runPodOf((await hookJobs())[0]);
  return { status: await pod.exit, log: pod.log };
}

async function makeResources(name: string) {
  const { vpcId: VpcId, publicSubnetIds } = sandbox.host;
  const Subnets = [...publicSubnetIds];
  const owner = { [ownerTag(name)]: "owned" };
  const tagged = (ResourceType, more = {}) => ({
    TagSpecifications: [{ ResourceType, Tags: tags({ ...owner, ...more }) }],
  });
  const group = async (GroupName) =>
    (
      await inEc2(
        new ec2.CreateSecurityGroupCommand({ VpcId, GroupName, Description: "any", ...tagged("security-group") }),
      )
    ).GroupId;
  const volume = async (more) =>
    (await inEc2(new ec2.CreateVolumeCommand({ AvailabilityZone: ZONE, Size: 1, ...tagged("volume", more) }))).VolumeId;

  const [nodeGroup, balancerGroup] = [await group(`${name}-nodes`), await group(`k8s-elb-${name}`)];
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: balancerGroup }] }];
  await inEc2(new ec2.AuthorizeSecurityGroupIngressCommand({ GroupId: nodeGroup, IpPermissions }));
  const Tags = tags({ ...owner, "kubernetes.io/service-name": "default/web" });
  const Listeners = [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30000 }];
  await sandbox
    .client(classic.ElasticLoadBalancingClient)
    .send(new classic.CreateLoadBalancerCommand({ LoadBalancerName: name, Subnets, Listeners, Tags }));
  const elb = sandbox.client(v2.ElasticLoadBalancingV2Client);
  await elb.send(new v2.CreateLoadBalancerCommand({ Name: name, Type: "network", Subnets, Tags }));
  await elb.send(new v2.CreateTargetGroupCommand({ Name: name, Protocol: "TCP", Port: 30000, VpcId, Tags }));
  await inEc2(new ec2.CreateNetworkInterfaceCommand({ SubnetId: Subnets[0], ...tagged("network-interface") }));

  const instance = async (more) => {
    const launch = {
      ImageId: "ami-1",
      MinCount: 1,
      MaxCount: 1,
      ...tagged("instance", { [CLUSTER_TAG]: name, ...more }),
    };
    return (await inEc2(new ec2.RunInstancesCommand(launch))).Instances[0].InstanceId;
  };
  const node = await instance({});
  await instance({ "virtual-clusters/auto-node": "a" });
  const volumes: Record<string, string> = { root: await volume({}) };
  for (const claim of ["scratch", "records", "rescued", "unseen"])
    volumes[claim] = await volume({ CSIVolumeName: claim });
  await inEc2(new ec2.AttachVolumeCommand({ VolumeId: volumes.scratch, InstanceId: node, Device: "/dev/xvdf" }));
  return { nodeGroup, node, volumes };
}

async function addVolume(name: string, persistentVolumeReclaimPolicy: string) {
  const common = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const csi = { driver: "ebs.csi.aws.com", volumeHandle: own.volumes[name] };
  const claimRef = { namespace: "default", name };
  const spec = { ...common, capacity: { storage: "1Gi" }, persistentVolumeReclaimPolicy, csi, claimRef };
  await keeper.virtual.api.create("/api/v1/persistentvolumes", { metadata: { name }, spec });
  const claim = { ...common, volumeName: name, resources: { requests: { storage: "1Gi" } } };
  await keeper.virtual.api.create(`${CORE}/persistentvolumeclaims`, { metadata: { name }, spec: claim });
}

async function recordedPolicy(name: string) {
  const { Volumes } = await inEc2(new ec2.DescribeVolumesCommand({ VolumeIds: [own.volumes[name]] }));
  return tagOf(Volumes[0], "virtual-clusters/reclaim");
}

beforeAll(async () => {
  deployment = await sandbox.stack(cluster()).apply();
  release = (await deployment.state("helm_release"))[0].address;
  await keeper.certify("system:masters");
  own = await makeResources(NAME);
  await makeResources("neighbour");

  const { api } = keeper.virtual;
  await Promise.all([addVolume("scratch", "Delete"), addVolume("records", "Retain"), addVolume("rescued", "Delete")]);
  await api.create(`${CORE}/services`, service("web", "LoadBalancer"));
  await api.create(`${CORE}/services`, service("inner", "ClusterIP"));
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "scratch" } }];
  const template = {
    metadata: { labels: { app: "db" } },
    spec: { containers: [{ name: "db", image: "db" }], volumes },
  };
  const spec = { selector: { matchLabels: { app: "db" } }, template };
  await api.create("/apis/apps/v1/namespaces/default/statefulsets", { metadata: { name: "db" }, spec });
  await (await keeper.start()).ready();
});

test("reclaim policies are recorded, and a volume that outlives its PersistentVolume is kept", async () => {
  expect(await Promise.all(["scratch", "records", "rescued", "root"].map(recordedPolicy))).toEqual([
    "Delete",
    "Retain",
    "Delete",
    undefined,
  ]);
  await keeper.virtual.api.delete(`${CORE}/persistentvolumeclaims/rescued`);
  await keeper.virtual.api.delete("/api/v1/persistentvolumes/rescued");
  await until("the new tag", async () => (await recordedPolicy("rescued")) === "Retain");
});

test("sweep lists a cluster's resources, and refuses to delete those of one in service", async () => {
  const { status, text } = await sweep(NAME);
  expect(status).toBe(2);
  expect(text).toMatch(/left +load balancer payments \(default\/web\)/);
  expect(text).toMatch(
    new RegExp(`kept +volume ${own.volumes.records} \\(default/records\\) +its reclaim policy is Retain`),
  );
  expect(await sweep(NAME, "--delete", "--assume-dead")).toEqual({
    status: 1,
    text: expect.stringContaining("is in service"),
  });
  expect((await sweep(NAME)).text).toBe(text);
});

test("turning the teardown off or on runs no hook, and one run by a replacement does nothing", async () => {
  await deployment.synth(cluster({ enabled: false })).apply();
  await deployment.synth(cluster()).apply();
  expect(await hookJobs()).toEqual([]);

  await deployment.apply(`-replace=${release}`);
  expect(await runHook()).toEqual({ status: 0, log: expect.stringContaining("not being destroyed") });
  expect(await keeper.virtual.api.get(`${CORE}/services/web`)).toBeDefined();
});

test("a destroy releases what is to go, lets none of it come back, and stops at its deadline", async () => {
  await until("the pod", () => keeper.virtual.api.get(`${CORE}/pods/db-0`));
  await deployment.destroy(`-target=${release}`);
  const { status, log } = await runHook();
  expect(status).toBe(1);
  expect(log).toContain(`virtual-clusters sweep ${NAME} --region us-east-1`);

  const names = async (resource) =>
    (await keeper.virtual.api.list(`${CORE}/${resource}`)).map((it) => it.metadata.name);
  expect(await names("services")).toEqual(["inner", "kubernetes"]);
  expect(await names("persistentvolumeclaims")).toEqual(["records"]);
  expect(await names("pods")).toEqual([]);
  await expect(keeper.virtual.api.create(`${CORE}/services`, service("web", "LoadBalancer"))).rejects.toThrow(
    "being destroyed",
  );
  expect((await left(NAME)).map((it) => it.kind)).not.toContain("network interface");
});

test("a deploy after a destroy that was given up opens the cluster again", async () => {
  await deployment.apply();
  const admitted = await until("a Service to be admitted", () =>
    keeper.virtual.api.create(`${CORE}/services`, service("web", "LoadBalancer")).catch(() => false),
  );
  expect(admitted).toMatchObject({ spec: { type: "LoadBalancer" } });
});

test("with a dead control plane, the hook passes once sweep has left only what is kept", async () => {
  const neighbours = await left("neighbour");
  await keeper.virtual.crash();
  await deployment.destroy(`-target=${release}`);
  expect(await runHook()).toEqual({ status: 1, log: expect.stringMatching(/ECONNREFUSED[^]*virtual-clusters sweep/) });
  expect(await runCommand(sandbox, "status", NAME)).toEqual({
    status: 2,
    text: expect.stringMatching(/problem +endpoint .*ECONNREFUSED[^]*join token +ends in/),
  });

  expect(await sweep(NAME, "--delete")).toEqual({ status: 1, text: expect.stringContaining("add --assume-dead") });
  const { status, text } = await sweep(NAME, "--delete", "--assume-dead");
  expect([status, text.match(/^deleted/gm)?.length]).toEqual([0, 6]);
  const { root, records, rescued, unseen } = own.volumes;
  expect((await left(NAME)).map((it) => [it.id, it.outcome])).toEqual(
    [records, rescued, unseen].map((id) => [id, "kept"]),
  );
  expect(await left("neighbour")).toEqual(neighbours);
  expect(await runHook()).toEqual({
    status: 0,
    log: expect.stringContaining(`Keeping volume ${records} (default/records)`),
  });

  // Terraform's own.
  const { SecurityGroups } = await inEc2(new ec2.DescribeSecurityGroupsCommand({ GroupIds: [own.nodeGroup] }));
  expect(SecurityGroups[0].IpPermissions).toEqual([]);
  expect((await inEc2(new ec2.DescribeVolumesCommand({ VolumeIds: [root] }))).Volumes).toHaveLength(1);
  const { Reservations } = await inEc2(new ec2.DescribeInstancesCommand({ InstanceIds: [own.node] }));
  expect(Reservations[0].Instances[0].State.Name).toBe("running");
});
