import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import {
  AutoScalingClient,
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
} from "@aws-sdk/client-auto-scaling";
import {
  CreateVolumeCommand,
  DescribeInstancesCommand,
  DescribeTagsCommand,
  EC2Client,
  GetConsoleOutputCommand,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput } from "cdktf";
import { HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { JOIN_FAILURE } from "../../lib/contracts/node-pools";
import { POOL_TAG } from "../../lib/contracts/tags";
import { DEFAULT_KUBERNETES_VERSION, NODE_SOFTWARE } from "../../lib/contracts/versions";
import { ETCD_PORTS } from "../../lib/control-plane/nested/layout";
import { SANDBOX_VARIABLE } from "../../programs/sandbox/environment";
import { run } from "../../programs/sandbox/processes";
import { ADDON_CHECKS, addAddonFixtures } from "../support/addon-checks";
import { TOOLBOX_IMAGE, type TestCluster, isReady, useBootedSandbox } from "../support/boot";
import { authorizations, taggedResources } from "../support/cloud-controller";
import { deployedRole } from "../support/iam";
import { stockMirror } from "../support/mirror";
import { toolPath, until } from "../support/sandbox";
import { TUNNEL_CHECKS } from "../support/tunnel-checks";
import { installWebhook } from "../support/webhook";

const TAGS = { Company: "example", Team: "shop" };
const JOINED = /virtual-clusters: joined/;
const GAVE_UP = new RegExp(`${JOIN_FAILURE}.*\n`);

const sandbox = useBootedSandbox();
let outputs: Record<string, string>;
let cluster: TestCluster;
let firstToken: { token: string; expiresAt: string };
/** Every join token that a test has seen published. */
const tokens = new Set<string>();

beforeAll(async () => {
  const software = await stockMirror(sandbox);
  const tampered = {
    ...software,
    checksums: { amd64: { ...software.checksums.amd64, containerd: { [NODE_SOFTWARE.containerd]: "0".repeat(64) } } },
  };
  await sandbox.boot.chooseMachineImage({ image: "bare", tagged: "bare" });

  const deployment = sandbox.stack((stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    (stack.node.findChild("aws") as AwsProvider).defaultTags = [{ tags: { Company: TAGS.Company } }];
    const cluster = new VirtualCluster(stack, "demo", {
      host,
      tags: { Team: TAGS.Team },
      joinTokenLifetimeSeconds: 60,
      workloadIdentity: true,
      // The tests size the pools.
      autoscaler: false,
    });
    addAddonFixtures(cluster);
    const { hostname } = cluster.endpoint;
    const empty = { instanceTypes: ["t3.large"], minSize: 0, maxSize: 1 };
    cluster.addNodePool("general", { ...empty, minSize: 2, maxSize: 2 });
    cluster.addNodePool("bare", { ...empty, software });
    cluster.addNodePool("bare-tampered", { ...empty, software: tampered });
    cluster.addNodePool("misled", {
      ...empty,
      preJoinCommands: [`echo "$(getent hosts impostor.test | cut -d' ' -f1) ${hostname}" >>/etc/hosts`],
      joinTimeoutSeconds: 5,
    });
    const { clusterName: namespace, kubeconfigCommand } = cluster;
    const cloudRole = cluster.addons.cloudController!.role.roleArn;
    for (const [name, value] of Object.entries({ namespace, hostname, kubeconfigCommand, cloudRole }))
      new TerraformOutput(stack, name, { value });
  });
  outputs = await (await deployment.apply()).outputs();
  firstToken = await joinSecret();
  cluster = await sandbox.cluster(outputs.kubeconfigCommand);
});

describe("a pool of two nodes", () => {
  let pods: { name: string; node: string; address: string }[];
  const curl = (pod: string, args: string) =>
    cluster.kubectl(
      "exec",
      pod,
      "--",
      "sh",
      "-c",
      `curl -fsS -m 5 --retry 5 --retry-all-errors --retry-delay 1 ${args}`,
    );

  test("becomes Ready, as the published kubeconfig shows", async () => {
    const nodes = await cluster.ready(2, "nodes");
    expect(nodes.map(({ metadata }) => metadata.name).sort()).toEqual((await instancesOf("general")).sort());
    expect(readFileSync(cluster.kubeconfig, "utf8")).toContain(`https://${outputs.hostname}`);
    for (const { status } of nodes) {
      expect(status.nodeInfo.kubeletVersion).toContain(`v${DEFAULT_KUBERNETES_VERSION}.`);
      expect(status.nodeInfo.containerRuntimeVersion).toContain(`containerd://${NODE_SOFTWARE.containerd}`);
    }
  });

  test("runs pods that reach each other across nodes", async () => {
    const labels = { app: "web" };
    const pod = (nodeName: string, index: number) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `web-${index}`, labels },
      spec: { nodeName, containers: [{ name: "web", image: TOOLBOX_IMAGE }] },
    });
    const spec = { selector: labels, ports: [{ port: 80, targetPort: 8080 }] };
    const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec };
    await cluster.apply(service, ...(await instancesOf("general")).map(pod));
    pods = (await cluster.ready(2, "pods", "--selector=app=web")).map(({ metadata, spec, status }) => ({
      name: metadata.name,
      node: spec.nodeName,
      address: status.podIP,
    }));

    expect(pods[0].node).not.toBe(pods[1].node);
    expect(await curl("web-0", `${pods[1].address}:8080`)).toBe("web-1\n");
    expect(await curl("web-1", `${pods[0].address}:8080`)).toBe("web-0\n");
  });

  test("lets pods resolve a Service and reach it", async () => {
    expect(await curl("web-0", "http://web.default.svc.cluster.local")).toMatch(/^web-[01]\n$/);
    expect(await curl("web-1", "http://web")).toMatch(/^web-[01]\n$/);
  });

  test("lets pods reach the API through the kubernetes Service", async () => {
    const account = "/var/run/secrets/kubernetes.io/serviceaccount";
    const credentials = `--cacert ${account}/ca.crt -H "Authorization: Bearer $(cat ${account}/token)"`;
    const review = "https://kubernetes.default.svc/apis/authentication.k8s.io/v1/selfsubjectreviews --json {}";
    const { status } = JSON.parse(await curl("web-0", `${credentials} ${review}`));
    expect(status.userInfo.username).toBe("system:serviceaccount:default:default");
  });

  test("serves kubectl logs and exec, though no kubelet can be reached from the host", async () => {
    await cluster.kubectl("exec", "web-0", "--", "sh", "-c", "echo hello >/proc/1/fd/1");
    expect(await until("the log", () => cluster.kubectl("logs", "web-0"))).toContain("hello");
    const { status } = await cluster.get("node", pods[0].node);
    const { address } = status.addresses.find(({ type }) => type === "InternalIP");
    await expect(sandbox.on("host-1", `curl -sSk -m 5 https://${address}:10250`)).rejects.toThrow(/curl: \((7|28)\)/);
  });

  test("has quiet connections kept alive, within the 350 s after which AWS forgets a flow", async () => {
    const inPod = 'nsenter --net --target "$(pgrep --oldest --full ^/usr/local/bin/kube-apiserver)"';
    const sockets = await sandbox.on("host-1", `${inPod} ss -Htno state established 'sport = :6443'`);
    const minutes = [...sockets.matchAll(/keepalive,(?:(\d+)min)?/g)].map(([, whole = 0]) => Number(whole));
    expect(minutes).not.toEqual([]);
    expect(Math.max(...minutes)).toBeLessThan(5);
  });

  test("has its node and pod back after a reboot, without joining again", async () => {
    const { node } = pods[1];
    const before = await cluster.get("node", node);
    await sandbox.boot.reboot(node);
    await until("the node's next boot", async () => {
      const { status } = await cluster.get("node", node);
      return status.nodeInfo.bootID !== before.status.nodeInfo.bootID && status.conditions.some(isReady);
    });
    const { status } = await until("its pod to run again", async () => {
      const pod = await cluster.get("pod", "web-1");
      return pod.status.containerStatuses[0].restartCount > 0 && pod.status.conditions.some(isReady) && pod;
    });

    expect(await curl("web-0", `${status.podIP}:8080`)).toBe("web-1\n");
    expect((await cluster.get("node", node)).metadata.uid).toBe(before.metadata.uid);
    expect((await sandbox.boot.console(node)).split(JOINED)).toHaveLength(2);
  });
});

describe("the add-ons", () => {
  test.each(Object.entries(ADDON_CHECKS))("%s", (_, expectToHold) => expectToHold(sandbox, cluster));
});

describe("the tunnel, with one API server", () => {
  beforeAll(() => installWebhook(cluster));
  test.each(Object.entries(TUNNEL_CHECKS))("%s", (_, expectToHold) =>
    expectToHold({ sandbox, cluster, namespace: outputs.namespace }),
  );
});

describe("on the host", () => {
  test("network policies part the control plane from other namespaces", async () => {
    const { status } = await sandbox.get("pod", "etcd-0", `--namespace=${outputs.namespace}`);
    const probe = ["curl", "-fsS", "-m", "3", `http://${status.podIP}:${ETCD_PORTS.metrics}/health`];
    await sandbox.kubectl("run", "neighbour", `--image=${TOOLBOX_IMAGE}`);
    await sandbox.kubectl("wait", "--for=condition=Ready", "--timeout=5m", "pod/neighbour");

    expect(
      await sandbox.kubectl("exec", `--namespace=${outputs.namespace}`, "deploy/keeper", "--", ...probe),
    ).toContain("true");
    await expect(sandbox.kubectl("exec", "neighbour", "--", ...probe)).rejects.toThrow("curl: (28)");
  });

  test("a service account with no association gets no credentials", async () => {
    const token = await sandbox.kubectl("create", "token", "default", "--audience=pods.eks.amazonaws.com");
    const request = ["curl", "-sS", "-H", `Authorization: ${token.trim()}`, "http://169.254.170.23/v1/credentials"];
    expect(await sandbox.kubectl("exec", "neighbour", "--", ...request)).toMatch(/^ResourceNotFoundException/);
  });
});

describe("a node that cannot join", () => {
  test("refuses a download with a bad checksum, says so, powers off and is replaced", async () => {
    const instance = await launch("bare-tampered");
    const output = await sandbox.consoleShows(instance, GAVE_UP);
    const replacement = await until("a replacement", async () =>
      (await instancesOf("bare-tampered")).find((other) => other !== instance),
    );
    await resize("bare-tampered", 0);

    expect(output).toContain(`${JOIN_FAILURE}the download of containerd does not have the checksum`);
    expect(output).not.toContain("Started containerd");
    expect(await sandbox.boot.machines()).toContainEqual({ name: instance, state: "off" });
    const { Output } = await sandbox.client(EC2Client).send(new GetConsoleOutputCommand({ InstanceId: instance }));
    expect(Buffer.from(Output!, "base64").toString()).toContain(JOIN_FAILURE);
    expect(replacement).toMatch(/^i-/);
  });

  test("refuses an endpoint with another CA, and sends it nothing", async () => {
    const folder = sandbox.folder();
    const subject = ["-subj", "/CN=impostor", "-addext", `subjectAltName=DNS:${outputs.hostname}`];
    const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert".split(" ");
    await sandbox.run([await toolPath("aws", "openssl"), ...request, ...subject], { cwd: folder });
    const seen = { connections: 0, requests: 0 };
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name)));
    const impostor = createServer({ key, cert }, (_, response) => response.end(String(seen.requests++)));
    impostor.on("connection", () => seen.connections++).unref();
    await once(impostor.listen(join(folder, "socket")), "listening");
    await sandbox.boot.publish("impostor.test", 443, join(folder, "socket"));

    const output = await sandbox.consoleShows(await launch("misled"), GAVE_UP);
    await resize("misled", 0);
    impostor.close();

    expect(GAVE_UP.exec(output)![0]).toMatch(/certificate/);
    expect(seen.connections).toBeGreaterThan(0);
    expect(seen.requests).toBe(0);
  });
});

describe("a bare node, booted after the first token expired and before the control plane is there", () => {
  const onHost = (...args: string[]) => sandbox.kubectl(`--namespace=${outputs.namespace}`, ...args);
  let instance: string;

  test("finds the first token refused", async () => {
    const asToken = (token: string) => cluster.kubectl(`--token=${token}`, "auth", "whoami");
    await until("the first token to expire", () => Date.now() > Date.parse(firstToken.expiresAt));
    await expect(asToken(firstToken.token)).rejects.toThrow("Unauthorized");
    expect(await asToken((await joinSecret()).token)).toContain("system:bootstrap:");
  });

  test("installs its software from the mirror, and waits", async () => {
    await onHost("scale", "deployments", "--all", "--replicas=0");
    await onHost("delete", "pods", "--selector=app.kubernetes.io/name!=etcd", "--now");
    instance = await launch("bare");
    const output = await sandbox.consoleShows(instance, /waiting to join/);

    for (const program of ["containerd", "runc", "cniPlugins", "kubelet", "kubeadm"])
      expect(output).toContain(`installing ${program}`);
    expect(output).not.toMatch(JOINED);
  });

  test("joins once the control plane is there", async () => {
    await onHost("scale", "deployment/api-server", "--replicas=1");
    await onHost("rollout", "status", "deployment/api-server");
    await onHost("scale", "deployments", "--all", "--replicas=1");
    await sandbox.consoleShows(instance, JOINED);
    await joinSecret();
    const [node] = await cluster.ready(1, "nodes", `--selector=${POOL_TAG}=bare`);
    expect(node.metadata.name).toBe(instance);
  });
});

describe("the cloud controller", () => {
  let known: Awaited<ReturnType<typeof taggedResources>>;

  const nodeGroupRules = async () => {
    const [id] = await instancesOf("general");
    const { Reservations } = await sandbox.aws("ec2", "describe-instances", "--instance-ids", id);
    const [{ GroupId }] = Reservations[0].Instances[0].SecurityGroups;
    const { SecurityGroups } = await sandbox.aws("ec2", "describe-security-groups", "--group-ids", GroupId);
    return SecurityGroups[0].IpPermissions;
  };

  test("deletes the Node of an instance that is gone", async () => {
    const [node] = await instancesOf("bare");
    await sandbox.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds: [node] }));
    await resize("bare", 0);
    await cluster.kubectl("wait", "--for=delete", "--timeout=5m", `node/${node}`);
    const log = await sandbox.kubectl("logs", `--namespace=${outputs.namespace}`, "deployment/cloud-controller");
    expect(log).toContain(`Deleting node ${node} because it does not exist in the cloud provider`);
  });

  test("makes a classic and a network load balancer, and removes all that belongs to them", async () => {
    const before = Object.keys(await taggedResources(sandbox));
    const rules = await nodeGroupRules();
    const kinds = { classic: {}, network: { "service.beta.kubernetes.io/aws-load-balancer-type": "nlb" } };
    for (const [name, annotations] of Object.entries(kinds)) {
      const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
      await cluster.apply({ apiVersion: "v1", kind: "Service", metadata: { name, annotations }, spec });
      await until(`the ${name} one`, async () => (await cluster.get("service", name)).status.loadBalancer.ingress);
    }
    known = await taggedResources(sandbox);
    expect(await nodeGroupRules()).not.toEqual(rules);
    const made = Object.keys(known).filter((arn) => !before.includes(arn));
    expect(made.map((arn) => /:([a-z-]+)\//.exec(arn)![1]).sort()).toEqual([
      "listener",
      "loadbalancer",
      "loadbalancer",
      "security-group",
      "targetgroup",
    ]);

    await until("their tags", async () => {
      const now = await taggedResources(sandbox);
      return made.filter((arn) => arn.includes(":loadbalancer/")).every((arn) => hasTags(now[arn]));
    });

    await cluster.kubectl("delete", "service", ...Object.keys(kinds), "--timeout=5m");
    expect(Object.keys(await taggedResources(sandbox))).toEqual(before);
    expect(await nodeGroupRules()).toEqual(rules);
  });

  test("has made no call that its role does not allow", async () => {
    const calls = await sandbox.boot.callsOf(outputs.cloudRole);
    expect(calls.map(({ action }) => action)).toEqual(
      expect.arrayContaining(["DescribeInstances", "CreateSecurityGroup", "CreateTargetGroup", "DeleteLoadBalancer"]),
    );
    const asked = new Map(calls.flatMap((call) => authorizations(call, known)).map((it) => [JSON.stringify(it), it]));
    const role = await deployedRole(sandbox, outputs.cloudRole);
    expect(await role.denied([...asked.values()])).toEqual([]);
  });
});

test("the cluster's tags and the provider's reach its instances, its volumes, and etcd's on the host", async () => {
  const ec2 = sandbox.client(EC2Client);
  const tagsOf = async (id: string) => {
    const { Tags = [] } = await ec2.send(new DescribeTagsCommand({ Filters: [{ Name: "resource-id", Values: [id] }] }));
    return Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
  };
  const [instance] = await instancesOf("general");
  expect(await tagsOf(instance)).toMatchObject(TAGS);

  // The sandbox's host keeps its volumes in folders, so this is the one that its EBS driver would have made.
  const [{ spec: onHost }] = (await sandbox.get("pvc", `--namespace=${outputs.namespace}`)).items;
  const Tags = [{ Key: "kubernetes.io/created-for/pv/name", Value: onHost.volumeName }];
  const TagSpecifications = [{ ResourceType: "volume" as const, Tags }];
  const etcd = await ec2.send(new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 1, TagSpecifications }));

  const metadata = { name: "tagged" };
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: metadata.name } }];
  await cluster.apply(
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec },
    { apiVersion: "v1", kind: "Pod", metadata, spec: { volumes, containers: [{ name: "a", image: TOOLBOX_IMAGE }] } },
  );
  const name = await until("the volume", async () => (await cluster.get("pvc/tagged")).spec.volumeName);
  for (const id of [(await cluster.get(`pv/${name}`)).spec.csi.volumeHandle, etcd.VolumeId])
    await until(`the tags of ${id}`, async () => hasTags(await tagsOf(id)));
});

test("no console, and no log of a machine or a pod, holds a secret", async () => {
  const machines = await sandbox.boot.machines();
  const logs = await Promise.all([
    ...machines.map(({ name }) => sandbox.boot.console(name)),
    ...machines
      .filter(({ state }) => state === "running")
      .map(({ name }) => sandbox.on(name, "journalctl --no-pager; find /var/log -name '*.log' -type f -exec cat {} +")),
  ]);
  const text = logs.join("\n");
  // The nodes' own logs, and the keeper's among the host's pods.
  expect(text).toMatch(/Successfully registered node/);
  expect(text).toMatch(/published a token/);

  const admin = JSON.parse(readFileSync(cluster.kubeconfig, "utf8")).users[0].user.token;
  for (const secret of [admin, ...[...tokens].map((token) => token.split(".")[1])])
    expect(text.includes(secret)).toBe(false);
  // Any join token, service account token, private key or session token.
  const shapes = /(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}(?![\w.-])|eyJ[\w-]+\.eyJ|PRIVATE KEY-----|FQoGZXIvYXdz/;
  expect(shapes.exec(text)?.[0]).toBeUndefined();
});

// A sandbox that the tests did not start stays up.
(process.env[SANDBOX_VARIABLE] ? describe.skip : describe)("once stopped", () => {
  test("the sandbox leaves no process, control group or file", async () => {
    const [instance] = await instancesOf("general");
    const processNamespace = (await sandbox.on(instance, "readlink /proc/1/ns/pid")).trim();
    const search =
      'find /proc/*/ns/pid -printf "%l\\n" | grep -xF "$0"; find /sys/fs/cgroup -name "*-$1"; ls -d "$2"; true';
    const traces = () => run(["sh", "-c", search, processNamespace, instance, sandbox.record.folder]);
    for (const trace of [processNamespace, instance, sandbox.record.folder]) expect(await traces()).toContain(trace);

    await sandbox.stop();
    expect(await traces()).toBe("");
  });
});

function hasTags(tags: Record<string, string>) {
  return Object.entries(TAGS).every(([key, value]) => tags[key] === value);
}

async function joinSecret() {
  const SecretId = `virtual-clusters/${outputs.namespace}/join/nodes`;
  const { SecretString } = await sandbox.client(SecretsManagerClient).send(new GetSecretValueCommand({ SecretId }));
  const secret = JSON.parse(SecretString!);
  tokens.add(secret.token);
  return secret;
}

async function instancesOf(pool: string) {
  const Filters = [
    { Name: `tag:${POOL_TAG}`, Values: [pool] },
    { Name: "instance-state-name", Values: ["running"] },
  ];
  const { Reservations } = await sandbox.client(EC2Client).send(new DescribeInstancesCommand({ Filters }));
  return Reservations!.flatMap(({ Instances }) => Instances!.map(({ InstanceId }) => InstanceId!));
}

async function resize(pool: string, DesiredCapacity: number) {
  const client = sandbox.client(AutoScalingClient);
  const { AutoScalingGroups } = await client.send(new DescribeAutoScalingGroupsCommand());
  const { AutoScalingGroupName } = AutoScalingGroups!.find(({ Tags }) =>
    Tags!.some(({ Key, Value }) => Key === POOL_TAG && Value === pool),
  )!;
  await client.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity }));
}

async function launch(pool: string) {
  await resize(pool, 1);
  return until(`an instance of ${pool}`, async () => (await instancesOf(pool))[0]);
}
