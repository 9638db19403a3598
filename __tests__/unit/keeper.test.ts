import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { DescribeVolumesCommand, EC2Client } from "@aws-sdk/client-ec2";
import { TerraformVariable } from "cdktf";
import { VirtualCluster } from "cdktf-virtual-clusters";
import { objectKey } from "../../lib/contracts/objects";
import { ownerTag } from "../../lib/contracts/tags";
import { spotNotices, terminatingInstances } from "../../programs/keeper/drain/terminating";
import { applyOrReplace } from "../../programs/keeper/objects/apply";
import { Discovery } from "../../programs/keeper/objects/discovery";
import { type AwsClients, nodeAccountClients, orIfClosed } from "../../programs/shared/node-account";
import { findLeftovers } from "../../programs/shared/teardown/leftovers";
import { resource, resources, synth, testStack } from "../support/synth";

const note = (data = {}, name = "note") => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const address = (type: string, block) => `${type}.${block["//"].metadata.uniqueId}`;

function cluster(props = {}) {
  const { stack, host } = testStack();
  return { stack, cluster: new VirtualCluster(stack, "payments", { host, ...props }) };
}

/** AWS clients that get the same XML for every call, and the bodies of those calls. */
function answering(xml: string) {
  const requests: string[] = [];
  const handle = async ({ body }) => {
    requests.push(body);
    return { response: { statusCode: 200, headers: {}, body: Buffer.from(`<Response>${xml}</Response>`) } };
  };
  const config = { region: "us-east-1", credentials: { accessKeyId: "a", secretAccessKey: "b" } };
  const aws: AwsClients = (Client) => new Client({ ...config, requestHandler: { handle } });
  return { aws, requests };
}

test.each<[object, string]>([
  [{ joinTokenLifetimeSeconds: 86401 }, "joinTokenLifetimeSeconds is 86401. Give a whole number from 30 to 86400."],
  [{ deadNodeTimeoutSeconds: 0 }, "deadNodeTimeoutSeconds is 0."],
  [{ alarms: { topicArn: "ops" } }, 'alarms.topicArn is "ops". Give the ARN'],
  [{ region: "eu-west-1", alarms: { topicArn: "arn:aws:sns:us-east-1:123456789012:a" } }, "Give one in eu-west-1."],
  [{ drainTimeoutSeconds: -1 }, "drainTimeoutSeconds is -1."],
  [{ teardown: { timeoutSeconds: 1 } }, "test/payments: teardown.timeoutSeconds is 1."],
  [{ manifests: note() }, "manifests is an object. Give a list."],
  [{ manifests: [note(), "kind: Pod"] }, "manifests[1] is not an object."],
  [{ manifests: [{ kind: "Pod" }] }, "manifests[0] lacks apiVersion and metadata.name."],
  [{ manifests: [note({ a: "1" }), note({ a: "2" })] }, "ConfigMap note is given twice, with different content."],
])("%j is refused", (props, message) => {
  expect(() => cluster(props)).toThrow(message);
});

test("a list of manifests cannot be a variable, but a field can", () => {
  const { stack, cluster: made } = cluster();
  const variable = new TerraformVariable(stack, "value", {});
  expect(() => made.keeper.addManifests(variable.listValue as never)).toThrow(
    "only its fields may be Terraform values",
  );
  made.addManifests(note({ a: variable.stringValue }));
  expect(resource(synth(stack), "kubernetes_secret_v1", "keeper/keeper-secret").data.manifests).toContain(
    '"a":var.value',
  );
});

test("published secrets have valid names, each once", () => {
  const { keeper } = cluster().cluster;
  expect(() => keeper.addJoinSecret("Team A")).toThrow('a join secret is named "Team A".');
  expect(() => keeper.addKubeconfig("admin")).toThrow('there is a kubeconfig secret named "admin" already.');
});

test("pools wait for the keeper's verdict, even on manifests added after them, and outlive the teardown", () => {
  const { stack, cluster: made } = cluster();
  made.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1 });
  made.addManifests(note());
  const config = synth(stack);
  const group = resource(config, "aws_autoscaling_group");
  expect(group.depends_on.join()).toContain("data.kubernetes_config_map_v1.payments_keeper_verdict_result");
  expect(resource(config, "helm_release", "teardown").depends_on.join()).toContain(
    address("aws_autoscaling_group", group),
  );
});

test("without manifests, Terraform just waits for the keeper's Deployment", () => {
  const config = synth(cluster().stack);
  expect(resources(config, "kubernetes_job_v1", "keeper")).toEqual([]);
  expect(resource(config, "kubernetes_deployment_v1", "keeper").wait_for_rollout).toBeUndefined();
});

test("a spot notice starts the drain of the cluster's own instance, before any hook holds it", async () => {
  const items = ["i-ours", "i-theirs"].map((id) => `<item><instanceId>${id}</instanceId></item>`).join("");
  const { aws, requests } = answering(`<spotInstanceRequestSet>${items}</spotInstanceRequestSet>`);
  const ec2 = aws(EC2Client);
  const group = (OnDemandPercentageAboveBaseCapacity: number): any => ({
    MixedInstancesPolicy: { InstancesDistribution: { OnDemandPercentageAboveBaseCapacity } },
    Instances: ["i-ours", "i-safe"].map((InstanceId) => ({ InstanceId, LifecycleState: "InService" })),
  });

  expect(await spotNotices(ec2, [group(100)])).toEqual([]);
  expect(terminatingInstances([group(0)], await spotNotices(ec2, [group(0)]))).toEqual([{ instanceId: "i-ours" }]);
  expect(requests).toEqual([expect.stringContaining("marked-for-termination")]);
});

test("the nodes' security group is no leftover, even if its name starts like a controller's", async () => {
  const group = (id: string, name: string, tags: object) => {
    const tagSet = Object.entries(tags).map(([key, value]) => `<item><key>${key}</key><value>${value}</value></item>`);
    return `<item><groupId>${id}</groupId><groupName>${name}</groupName><tagSet>${tagSet.join("")}</tagSet></item>`;
  };
  const { stack, host } = testStack();
  const { clusterName } = new VirtualCluster(stack, "k8s", { host });
  const { name, tags } = resource(synth(stack), "aws_security_group", "k8s/nodes/");
  const groups = group("sg-nodes", name, tags) + group("sg-web", "k8s-elb-a1", { [ownerTag(clusterName)]: "owned" });
  const { aws } = answering(`<securityGroupInfo>${groups}</securityGroupInfo>`);
  expect((await findLeftovers(aws, clusterName)).map(({ id }) => id)).toEqual(["sg-web"]);
});

test("in a Secret's stringData a null is empty, and a map is left for the API to refuse", async () => {
  const apply = jest.fn();
  const stringData = { pin: 1234, unset: null, nested: { a: 1 } };
  await applyOrReplace({ apply } as never, "", {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "a" },
    stringData,
  });
  const { data, stringData: rest } = apply.mock.calls[0][1];
  expect([data, rest]).toEqual([{ pin: btoa("1234"), unset: "" }, { nested: { a: 1 } }]);
});

test("an empty namespace is the default one, as it is to kubectl", async () => {
  const empty = { ...note(), metadata: { name: "note", namespace: "" } };
  const get = async () => ({ resources: [{ name: "configmaps", kind: "ConfigMap", namespaced: true }] });
  expect(await new Discovery({ get } as never).collection(empty)).toBe("/api/v1/namespaces/default/configmaps");
  expect(objectKey(empty)).toBe(objectKey(note()));
});

test("a team's account that refuses the keeper's role counts as closed, and no other failure does", async () => {
  let code = "AccessDenied";
  const sts = createServer((_, response) =>
    response
      .writeHead(403, { connection: "close" })
      .end(`<ErrorResponse><Error><Code>${code}</Code></Error></ErrorResponse>`),
  );
  await once(sts.listen(0, "127.0.0.1"), "listening");
  const env = jest.replaceProperty(process, "env", {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${(sts.address() as AddressInfo).port}`,
    AWS_ACCESS_KEY_ID: "a",
    AWS_SECRET_ACCESS_KEY: "b",
    AWS_EC2_METADATA_DISABLED: "true",
  });
  const ec2 = nodeAccountClients({ region: "us-east-1", roleArn: "arn:aws:iam::210987654321:role/keeper" })(EC2Client);
  const call = () => ec2.send(new DescribeVolumesCommand({})).catch(orIfClosed("closed"));
  try {
    expect(await call()).toBe("closed");
    code = "ExpiredToken";
    await expect(call()).rejects.toMatchObject({ name: "ExpiredToken" });
  } finally {
    env.restore();
    sts.close();
  }
});
