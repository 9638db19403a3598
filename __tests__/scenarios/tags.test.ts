/** Tags, role defaults, and what other tools put on our subnets and namespaces, on real Terraform. */
import { CreateTagsCommand, DescribeSubnetsCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Aspects } from "cdktf";
import { ControlPlane, EksHost, HostCluster, Network, Role, VirtualCluster } from "cdktf-virtual-clusters";
import { deployedRole, requestTags, resourceTags } from "../support/iam";
import { type Deployment, useSandbox } from "../support/sandbox";

const sandbox = useSandbox();
const ACCOUNT = "123456789012";
const BOUNDARY = `arn:aws:iam::${ACCOUNT}:policy/boundary`;
const DEFAULTS = { Company: "example" };
const BY_ASPECT = { Team: "shop" };
let deployment: Deployment;
let state: { address: string; type: string; values: any }[];
let name: string;

function everything(tags: Record<string, string>) {
  return (stack) => {
    (stack.node.findChild("aws") as AwsProvider).defaultTags = [{ tags: DEFAULTS }];
    Role.setDefaults(stack, { permissionsBoundary: BOUNDARY, path: "/platform/" });
    // As cdktf's manual has it. It also meets lookups.
    Aspects.of(stack).add({
      visit(node: any) {
        if ("tags" in node && "tagsInput" in node) node.tags = { ...BY_ASPECT, ...node.tagsInput };
      },
    });
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const cluster = new VirtualCluster(stack, "tagged", {
      host,
      tags,
      highAvailability: true,
      endpoint: { internal: true },
      workloadIdentity: true,
      alarms: { topicArn: `arn:aws:sns:us-east-1:${ACCOUNT}:on-call` },
      controlPlane: ControlPlane.nested({ metrics: { prometheusNamespace: "monitoring" } }),
    });
    name = cluster.clusterName;
    (cluster.network as Network).addTier("dmz", { slot: 1, acl: {} });
    cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 0, maxSize: 2, tags: { Pool: "${a}" } });
    cluster.addMachineClass("metal").addMachine("metal-1");
    cluster.addServiceAccountRole("reports", { namespace: "a", serviceAccount: "a" });
    new VirtualCluster(stack, "shared", { host, tags, sharedWith: { account: "210987654321" } });
    const network = new Network(stack, "other", { flowLogs: {}, serviceEndpoints: ["ssm"] });
    new EksHost(stack, "eks", { clusterName: "another", network });
  };
}

const ofType = (type: string) => state.filter((it) => it.type === type);
const isClusters = ({ address }) => /\.(tagged|shared)_/.test(address);
const subnetTags = async (id: string) => {
  const { Subnets } = await sandbox.client(EC2Client).send(new DescribeSubnetsCommand({ SubnetIds: [id] }));
  return Object.fromEntries(Subnets![0].Tags!.map(({ Key, Value }) => [Key, Value]));
};

beforeAll(async () => {
  const policy = { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] };
  await sandbox.aws("iam", "create-policy", "--policy-name=boundary", `--policy-document=${JSON.stringify(policy)}`);
  deployment = await sandbox.stack(everything({ Cost: "a", Gone: "soon" })).apply();
  state = await deployment.state();
});

test("every resource that takes tags has the provider's, the aspect's and its cluster's", () => {
  const taggable = state.filter(({ values }) => "tags_all" in values);
  expect(new Set(taggable.map(({ type }) => type)).size).toBeGreaterThan(27);
  for (const it of taggable) {
    const wanted = { ...DEFAULTS, ...BY_ASPECT, ...(isClusters(it) && { Cost: "a" }) };
    expect([it.address, it.values.tags_all]).toEqual([it.address, expect.objectContaining(wanted)]);
  }
});

test("so do groups, and all that a template launches", () => {
  const pools = { ...DEFAULTS, ...BY_ASPECT, Cost: "a", Pool: "${a}" };
  const [group] = ofType("aws_autoscaling_group");
  expect(Object.fromEntries(group.values.tag.map(({ key, value }) => [key, value]))).toMatchObject(pools);
  const templates = ofType("aws_launch_template");
  expect(templates).toHaveLength(2);
  for (const it of templates) {
    const tags = isClusters(it) ? pools : { ...DEFAULTS, ...BY_ASPECT };
    const kinds = ["instance", "network-interface", "volume"];
    expect(it.values.tag_specifications).toMatchObject(kinds.map((kind) => ({ resource_type: kind, tags })));
  }
  // The keeper's sweep takes a volume or an interface with this tag for a controller's.
  const { tag_specifications: launched } = templates.find(isClusters)!.values;
  const owned = launched.filter(({ tags }) => tags[`kubernetes.io/cluster/${name}`]);
  expect(owned).toMatchObject([{ resource_type: "instance" }]);
});

test("every role has the boundary and the path", () => {
  expect(ofType("aws_iam_role").length).toBeGreaterThan(15);
  for (const { values } of ofType("aws_iam_role"))
    expect(values).toMatchObject({ permissions_boundary: BOUNDARY, path: "/platform/" });
  expect(ofType("aws_iam_instance_profile")).toMatchObject([{ values: { path: "/platform/" } }]);
});

test("the keeper may tag its cluster's volumes and load balancers, and can give none to another cluster", async () => {
  const { values } = ofType("aws_iam_role").find(({ address }) => address.includes(".tagged_keeper_"))!;
  const role = await deployedRole(sandbox, values.name, ACCOUNT);
  const calls = (owner: string, tags: Record<string, string>) =>
    [
      ["ec2:CreateTags", "volume/vol-1", { [`kubernetes.io/cluster/${owner}`]: "owned" }],
      ["ec2:CreateTags", "volume/vol-2", { "kubernetes.io/created-for/pvc/namespace": owner }],
      ["elasticloadbalancing:AddTags", "loadbalancer/a", { [`kubernetes.io/cluster/${owner}`]: "owned" }],
      ["elasticloadbalancing:AddTags", "loadbalancer/net/a/1", { [`kubernetes.io/cluster/${owner}`]: "owned" }],
    ].map(([action, resource, has]: any) => ({
      action,
      resource: `arn:aws:${action.split(":")[0]}:us-east-1:${ACCOUNT}:${resource}`,
      context: { ...resourceTags(has), ...requestTags(tags) },
    }));
  expect(await role.denied(calls(name, { Cost: "a" }))).toEqual([]);
  const claim = { Cost: "a", "kubernetes.io/cluster/other": "owned" };
  expect(await role.allowed([...calls("other", { Cost: "a" }), ...calls(name, claim)])).toEqual([]);
});

test("what others put on a subnet or on the namespace stays, while our own tags and labels follow the code", async () => {
  const { id } = ofType("aws_subnet").find(isClusters)!.values;
  const Tags = [{ Key: "karpenter.sh/discovery", Value: "theirs" }];
  await sandbox.client(EC2Client).send(new CreateTagsCommand({ Resources: [id], Tags }));
  await sandbox.run(["kubectl", "annotate", "namespace", name, "example.org/project=theirs"]);
  await sandbox.run(["kubectl", "label", "namespace", name, "example.org/mesh=theirs"]);
  expect(await deployment.plan()).toEqual([]);

  const enforce = "pod-security.kubernetes.io/enforce";
  await sandbox.run(["kubectl", "label", "--overwrite", "namespace", name, `${enforce}=privileged`]);
  await deployment.synth(everything({ Cost: "b" })).apply();
  const tags = await subnetTags(id);
  expect(tags).toMatchObject({ ...DEFAULTS, ...BY_ASPECT, Cost: "b", "karpenter.sh/discovery": "theirs" });
  expect(tags).not.toHaveProperty("Gone");
  expect((await sandbox.get("namespace", name)).metadata).toMatchObject({
    annotations: { "example.org/project": "theirs" },
    labels: { "example.org/mesh": "theirs", [enforce]: "restricted" },
  });
  // The emulator reports a template's first tags for ever, and removes none of a zone's in a call that also sets one.
  const stale = /^aws_(launch_template|autoscaling_group|route53_zone)\./;
  expect((await deployment.plan()).filter(({ address }) => !stale.test(address))).toEqual([]);
});
