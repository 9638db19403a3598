/** Four clusters in one deploy: three that share a network, and one in another region on a host without Pod Identity. */
import { X509Certificate } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformOutput, TerraformVariable } from "cdktf";
import {
  Certificates,
  ControlPlane,
  HostCluster,
  Network,
  type NetworkProps,
  Role,
  VirtualCluster,
} from "cdktf-virtual-clusters";
import { EXAMPLE_BACKUP, backupName, newestCopy, stagingKey } from "../../lib/contracts/backups";
import { Flows, internet } from "../support/flows";
import { deployedRole } from "../support/iam";
import { type Deployment, useSandbox } from "../support/sandbox";
import { sharedPath, testWithShared } from "../support/shared";
import { describePodFlows, PUBLIC_VPC_RANGE } from "./cluster/pod-flows";

const sandbox = useSandbox();
const OFFICE = ["192.0.2.0/24", "198.51.100.128/25"];
const CRD = sharedPath("data/crd-targetgroupbindings.yaml");
const KEYS = { namespace: "default", secretName: "keys", principalArn: "arn:aws:iam::123456789012:user/pods" };

const PLACEMENT = { nodeSelector: { pool: "control-planes" }, tolerations: [{ key: "dedicated", value: "yes" }] };

function fleet({ network: networkProps = {} as NetworkProps, office = OFFICE, extraPool = false } = {}) {
  return (stack) => {
    stack.node.findChild("aws").defaultTags = [{ tags: { owner: "platform" } }];
    const host = HostCluster.fromEks(stack, "host", {
      clusterName: "platform",
      backupStore: { bucketName: "backups" },
    });
    const network = new Network(stack, "net", { flowLogs: {}, ...networkProps });
    const pool = { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1 };

    const allowedCidrs = new TerraformVariable(stack, "office", { type: "list(string)", default: office }).listValue;
    const listed = new VirtualCluster(stack, "listed", {
      host,
      network,
      endpoint: { allowedCidrs },
      controlPlaneMemoryGiB: 8,
      placement: PLACEMENT,
    });
    listed.addNodePool("general", pool);
    if (extraPool) listed.addNodePool("extra", pool);
    const admin = new Role(stack, "admin", {
      trust: [{ actions: ["sts:AssumeRole"], principals: { AWS: KEYS.principalArn } }],
    });
    listed.grantAdmin(admin);

    // With every workload that the nested engine can have.
    const manifests = [{ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } }];
    const inner = new VirtualCluster(stack, "inner", {
      host,
      network,
      manifests,
      endpoint: { internal: true },
      controlPlane: ControlPlane.nested({ metrics: { prometheusNamespace: "default" } }),
      certificates: Certificates.certManager(),
      restoreFrom: EXAMPLE_BACKUP,
    });
    inner.addNodePool("general", pool);
    const chart = new VirtualCluster(stack, "chart", {
      host,
      network,
      manifests,
      controlPlane: ControlPlane.vcluster(),
    });

    const { vpcId, publicSubnetIds } = sandbox.host;
    const other = HostCluster.fromKubeconfig(stack, "other", {
      path: sandbox.host.kubeconfig,
      context: "platform",
      vpcId,
      publicSubnetIds,
      storageClass: "gp3",
      staticCredentials: KEYS,
    });
    const abroad = new VirtualCluster(stack, "abroad", { host: other, region: "eu-west-1" });
    abroad.addNodePool("general", pool);

    const value = {
      listed: listed.clusterName,
      inner: inner.clusterName,
      chart: chart.clusterName,
      abroad: abroad.clusterName,
      admin: admin.roleName,
    };
    new TerraformOutput(stack, "names", { value });
  };
}

let deployment: Deployment;
let flows: Flows;
let names: Record<string, string>;

beforeAll(async () => {
  if (existsSync(CRD)) await sandbox.loadCrd(CRD);
  const data = { AWS_ACCESS_KEY_ID: "id\n", AWS_SECRET_ACCESS_KEY: "key" };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "keys" }, stringData: data };
  await sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(secret) });
  await sandbox.aws(
    "ec2",
    "associate-vpc-cidr-block",
    `--vpc-id=${sandbox.host.vpcId}`,
    `--cidr-block=${PUBLIC_VPC_RANGE}`,
  );
  deployment = await sandbox.stack(fleet(), "fleet").apply();
  flows = new Flows(await deployment.state());
  names = (await deployment.outputs()).names;
});

describe("flows", () => {
  const places = {
    "a node": () => flows.node("listed_"),
    "a node in the other zone": () => flows.node("listed_", 1),
    "a neighbour's node": () => flows.node("inner_"),
    "a node abroad": () => flows.node("abroad_"),
    "an instance in the default group": () =>
      flows.inSubnet(flows.node("listed_").subnetId!, [flows.one("aws_default_security_group", ".net_").id]),
    "the listed endpoint": () => flows.loadBalancer("listed_", "10.100.0.9"),
    "the open endpoint": () => flows.loadBalancer("abroad_", "10.100.0.10"),
    "the internal endpoint": () => flows.loadBalancer("inner_", "10.100.128.9"),
    "the neighbour's PrivateLink": () => flows.interfaceEndpoint("inner_"),
    "a pod on the host": () => ({ address: "10.100.130.7", vpcId: sandbox.host.vpcId }),
    "the office": () => internet("192.0.2.7"),
    "the internet": () => internet(),
  };
  type Name = keyof typeof places;

  test.each<[Name, "passes" | "stops", Name, "tcp" | "udp", number]>([
    ["a node", "passes", "the listed endpoint", "tcp", 443],
    ["a node in the other zone", "passes", "the listed endpoint", "tcp", 8132],
    ["a node abroad", "passes", "the open endpoint", "tcp", 443],
    ["a node abroad", "passes", "the open endpoint", "tcp", 8132],
    ["a node abroad", "stops", "the listed endpoint", "tcp", 443],
    ["the office", "passes", "the listed endpoint", "tcp", 443],
    ["the office", "stops", "the listed endpoint", "tcp", 6443],
    ["the internet", "stops", "the listed endpoint", "tcp", 443],
    ["the internet", "stops", "the listed endpoint", "tcp", 8132],
    ["the internet", "passes", "the open endpoint", "tcp", 443],
    ["the internet", "stops", "the open endpoint", "tcp", 22],
    ["the internet", "stops", "the internal endpoint", "tcp", 443],
    ["a pod on the host", "passes", "the internal endpoint", "tcp", 443],
    ["a neighbour's node", "stops", "the internal endpoint", "tcp", 443],
    ["a neighbour's node", "passes", "the neighbour's PrivateLink", "tcp", 443],
    ["a neighbour's node", "passes", "the neighbour's PrivateLink", "tcp", 8132],
    ["a node", "stops", "the neighbour's PrivateLink", "tcp", 443],
    ["the listed endpoint", "passes", "a pod on the host", "tcp", 6443],
    ["the listed endpoint", "passes", "a pod on the host", "tcp", 8132],
    ["the listed endpoint", "stops", "a pod on the host", "tcp", 2379],
    ["the listed endpoint", "stops", "the internet", "tcp", 6443],
    ["a node", "passes", "a node in the other zone", "udp", 8472],
    ["a node", "passes", "a node in the other zone", "tcp", 10250],
    ["a node", "stops", "a node in the other zone", "tcp", 22],
    ["a neighbour's node", "stops", "a node", "udp", 8472],
    ["a neighbour's node", "stops", "a node", "tcp", 10250],
    ["a node", "passes", "the internet", "tcp", 443],
    ["the internet", "stops", "a node", "tcp", 22],
    ["the internet", "stops", "a node", "tcp", 10250],
    ["a pod on the host", "stops", "a node", "tcp", 10250],
    ["a node", "stops", "a pod on the host", "tcp", 2379],
    ["an instance in the default group", "stops", "the internet", "tcp", 443],
    ["a node", "stops", "an instance in the default group", "tcp", 443],
  ])("%s %s to %s on %s %d", (from, outcome, to, protocol, port) => {
    expect(flows.passes(places[from](), places[to](), protocol, port) ? "passes" : "stops").toBe(outcome);
  });

  test("no flow comes from a rule that Terraform did not make", async () => {
    const { SecurityGroups } = await sandbox.aws(
      "ec2",
      "describe-security-groups",
      "--group-ids",
      flows.one("aws_default_security_group", ".net_").id,
    );
    expect(SecurityGroups).toMatchObject([{ IpPermissions: [], IpPermissionsEgress: [] }]);
  });
});

test("the load balancer passes TCP through across zones, and hides the client's address for the sake of hairpins", () => {
  expect(flows.one("aws_lb", "listed_")).toMatchObject({ internal: false, enable_cross_zone_load_balancing: true });
  expect(flows.one("aws_lb", "listed_").subnets.toSorted()).toEqual(sandbox.host.publicSubnetIds.toSorted());
  expect(flows.one("aws_lb", "inner_").subnets.toSorted()).toEqual(sandbox.host.privateSubnetIds.toSorted());
  expect(flows.one("aws_lb_listener", "listed_endpoint_api")).toMatchObject({ protocol: "TCP", port: 443 });
  expect(flows.one("aws_lb_target_group", "listed_endpoint_api")).toMatchObject({
    target_type: "ip",
    preserve_client_ip: "false",
  });
});

testWithShared("the real CRD keeps every field of the bindings", async () => {
  const { items } = await sandbox.get("targetgroupbindings", `--namespace=${names.listed}`);
  expect(items).toHaveLength(2);
  expect(items[0].spec).toEqual({
    targetGroupARN: flows.one("aws_lb_target_group", "listed_endpoint_api").arn,
    targetType: "ip",
    serviceRef: { name: "endpoint-api", port: 6443 },
    networking: {
      ingress: [
        {
          from: [{ securityGroup: { groupID: flows.one("aws_lb", "listed_").security_groups[0] } }],
          ports: [{ protocol: "TCP", port: 6443 }],
        },
      ],
    },
  });
});

test("the host admits every pod at the restricted level, each with requests, and refuses one that is not", async () => {
  const { items } = await sandbox.get("pods", `--namespace=${names.listed}`);
  expect(items.map((pod) => pod.metadata.labels["app.kubernetes.io/name"])).toEqual(
    expect.arrayContaining(["etcd", "api-server", "controller-manager", "scheduler", "keeper"]),
  );
  expect(items.flatMap((pod) => pod.spec.containers).filter((it) => !it.resources.requests?.memory)).toEqual([]);
  await expect(sandbox.kubectl("run", "root", "--image=any", `--namespace=${names.listed}`)).rejects.toThrow(
    "restricted",
  );
});

test("every pod has a limit that its program is told, a priority, and the cluster's choice of nodes", async () => {
  const { items } = await sandbox.get("pods", `--namespace=${names.listed}`);
  const containers = items.flatMap(({ spec }) => [...(spec.initContainers ?? []), ...spec.containers]);
  const limits = Object.fromEntries(containers.map(({ name, resources }) => [name, resources.limits.memory]));
  expect(limits).toMatchObject({ "api-server": "8Gi", etcd: "4Gi", keeper: "2Gi", konnectivity: "1Gi" });
  for (const { command, env } of containers)
    expect(env.map(({ name }) => name)).toContain(command[0].endsWith("/node") ? "NODE_OPTIONS" : "GOMEMLIMIT");
  for (const { spec } of items) {
    expect(spec).toMatchObject({
      priority: 1_000_000,
      preemptionPolicy: "Never",
      nodeSelector: PLACEMENT.nodeSelector,
    });
    expect(spec.tolerations).toContainEqual({ ...PLACEMENT.tolerations[0], operator: "Equal" });
  }
});

test("a cluster whose host has no store is backed up to a bucket in which all expires but the newest copy", async () => {
  const { bucket } = flows.one("aws_s3_bucket", "abroad_");
  const { spec } = await sandbox.get("cronjob", "backup", `--namespace=${names.abroad}`);
  expect(JSON.stringify(spec)).toContain(bucket);
  const { Rules } = await sandbox.aws("s3api", "get-bucket-lifecycle-configuration", `--bucket=${bucket}`);
  const expires = (key: string) => Rules.some((it) => it.Expiration?.Days && key.startsWith(it.Filter.Prefix ?? ""));
  const keys = [backupName(names.abroad, new Date(), ".gz"), stagingKey(names.abroad), newestCopy(names.abroad, ".gz")];
  expect(keys.map(expires)).toEqual([true, true, false]);
});

describePodFlows(sandbox, () => ({
  nested: names.inner,
  vcluster: names.chart,
  neighbour: names.listed,
  noEks: names.abroad,
}));

test("a pod's role trusts one service account of one cluster", async () => {
  const { assume_role_policy: trust } = flows.one("aws_iam_role", "listed_keeper");
  expect(JSON.parse(trust).Statement).toEqual([
    {
      Effect: "Allow",
      Principal: { Service: "pods.eks.amazonaws.com" },
      Action: ["sts:AssumeRole", "sts:TagSession"],
      Condition: {
        StringEquals: {
          "aws:RequestTag/eks-cluster-arn": "arn:aws:eks:us-east-1:123456789012:cluster/platform",
          "aws:RequestTag/kubernetes-namespace": names.listed,
          "aws:RequestTag/kubernetes-service-account": "keeper",
        },
      },
    },
  ]);
});

test("without Pod Identity, the AWS CLI becomes the pod's role from the Secret that the pod mounts", async () => {
  const { data } = await sandbox.get("secret", "keeper-aws", `--namespace=${names.abroad}`);
  const file = join(sandbox.folder(), "config");
  writeFileSync(file, Buffer.from(data.config, "base64"));
  const env = {
    AWS_CONFIG_FILE: file,
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_PROFILE: undefined,
  };
  const caller = await sandbox.run(["aws", "sts", "get-caller-identity", "--query=Arn"], { env });
  expect(caller).toContain(`assumed-role/${flows.one("aws_iam_role", "abroad_keeper").name}/`);
});

test("a grant opens one cluster's kubeconfig and nothing else", async () => {
  const admin = await deployedRole(sandbox, names.admin);
  const read = (part: string) =>
    admin.may({ action: "secretsmanager:GetSecretValue", resource: flows.one("aws_secretsmanager_secret", part).arn });
  expect(await read("listed_keeper_kubeconfig")).toBe(true);
  expect(await read("listed_keeper_join")).toBe(false);
  expect(await read("inner_keeper_kubeconfig")).toBe(false);
});

test("certificates outlast years without a deploy", async () => {
  const { items } = await sandbox.get("secrets", `--namespace=${names.listed}`);
  const pems = items
    .map(({ data }) => Buffer.from(data["tls.crt"] ?? "", "base64"))
    .filter((it) => it.includes("CERTIFICATE"));
  const soonest = Math.min(...pems.map((pem) => Date.parse(new X509Certificate(pem).validTo)));
  expect(pems.length).toBeGreaterThan(5);
  expect(soonest - Date.now()).toBeGreaterThan(9 * 365 * 86_400_000);
});

test("a second plan is empty, with default tags, a shared VPC and the allow-list in another order", async () => {
  expect(await deployment.synth(fleet({ office: OFFICE.toReversed() })).plan()).toEqual([]);
});

test("one more zone and one more pool move nothing", async () => {
  const changes = await deployment.synth(fleet({ network: { zones: 3 }, extraPool: true })).plan();
  expect(changes.filter(({ action }) => action.includes("delete"))).toEqual([]);
  expect(
    changes.filter(({ address }) => /^aws_(subnet|nat_gateway|eip|route)\./.test(address)).map(({ action }) => action),
  ).toEqual(Array(4).fill("create"));
});
