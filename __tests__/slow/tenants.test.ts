/** What a tenant, or one of its nodes, can and cannot do to the platform and to a neighbour. The tests are steps, in order. */
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { secretName } from "../../lib/contracts/secrets";
import { parseQuantity } from "../../lib/core/quantity";
import { bindClusterRole } from "../../lib/kubernetes/rbac";
import { isReady, useBootedSandbox } from "../support/boot";
import { type Deployment, toolPath, until } from "../support/sandbox";
import { CONFIG_MAPS, WITHOUT_CONTROLLERS, WatchedCluster } from "../support/watched";

const sandbox = useBootedSandbox();
let deployment: Deployment;
let cluster: WatchedCluster;
let neighbour: WatchedCluster;

const ALLOWED_GROUP = "sg-0123456789abcdef0";
const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const MANIFESTS = [
  namespace("kept"),
  namespace("used"),
  namespace("unused"),
  bindClusterRole("contractors", "cluster-admin", [{ kind: "Group", name: "contractors" }]),
];

const code =
  ({ nodes = 2, ...props }: any = {}) =>
  (stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const common = { host, network: new Network(stack, "network"), ...WITHOUT_CONTROLLERS };
    const made = new VirtualCluster(stack, "tenant", {
      ...common,
      cloudController: { securityGroupIds: [ALLOWED_GROUP] },
      controlPlaneMemoryGiB: 1,
      deadNodeTimeoutSeconds: 20,
      manifests: MANIFESTS,
      ...props,
    });
    made.addNodePool("general", { instanceTypes: ["t3.large"], minSize: nodes, maxSize: nodes });
    cluster ??= new WatchedCluster(sandbox, made.clusterName);
    const other = new VirtualCluster(stack, "neighbour", common);
    neighbour ??= new WatchedCluster(sandbox, other.clusterName);
  };
const kubectl = (...args: string[]) => cluster.tenant.kubectl(...args);
const nodeNames = async () => (await cluster.tenant.get("nodes")).items.map(({ metadata }) => metadata.name);

beforeAll(async () => {
  deployment = await sandbox.stack(code({ nodes: 1 })).apply();
  await Promise.all([cluster.signIn(), neighbour.signIn()]);
  await cluster.healthy();
});

test("status names each program that is scaled down, and each add-on that is gone or has no pods", async () => {
  const programs = ["scheduler", "controller-manager", "cloud-controller"];
  const scale = (replicas: number) => cluster.onHost("scale", `--replicas=${replicas}`, "deployment", ...programs);
  await scale(0);
  await kubectl("delete", "--namespace=kube-system", "deployments", "--all");
  expect(
    await cluster.reports(
      ...programs.map((name) => new RegExp(`problem +program ${name} +it is scaled to 0 of 1 pods. Deploy again`)),
      /problem +add-on coredns/,
      /problem +add-on konnectivity-service-agent/,
    ),
  ).toMatch(/ok +program api-server/);
  await scale(1);
  await cluster.healthy();
});

test("a webhook that matches everything and has no backend stops no plan, no deploy and no join", async () => {
  const rules = [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"] }];
  const clientConfig = { service: { namespace: "default", name: "absent" } };
  await cluster.tenant.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: "everything" },
    webhooks: [{ name: "all.example.com", rules, clientConfig, sideEffects: "None", admissionReviewVersions: ["v1"] }],
  });
  await until("it to refuse", () => kubectl("create", "configmap", "a", "--dry-run=server").then(() => false, Boolean));

  // A new setting restarts the keeper, which must then get through each of its chores.
  await deployment.synth(code({ drainTimeoutSeconds: 60 })).apply();
  expect(await deployment.plan()).toEqual([]);
  await cluster.tenant.ready(2, "nodes");
  await cluster.reports(/problem +webhooks .*all\.example\.com/);
  await kubectl("delete", "validatingwebhookconfiguration", "everything");
  await cluster.healthy();
});

test("a binding goes with its manifest whatever the tenant deleted, and a namespace stays if it is in use", async () => {
  await kubectl("delete", "--namespace=kube-system", "secret", "virtual-clusters-applied");
  await kubectl("create", "--namespace=used", "configmap", "theirs");
  deployment.synth(code({ manifests: [namespace("kept")] }));
  const log = await deployment.terraform("apply", "-auto-approve", "-no-color");

  expect([...log.matchAll(/^ +- "(\w+ [\w-]+)",$/gm)].map(([, it]) => it)).toEqual([
    "Namespace used",
    "Namespace unused",
    "ClusterRoleBinding contractors",
  ]);
  await expect(kubectl("get", "clusterrolebinding", "contractors")).rejects.toThrow("NotFound");
  await kubectl("wait", "--for=delete", "--timeout=2m", "namespace/unused");
  expect((await cluster.tenant.get("namespace", "used")).status.phase).toBe("Active");
});

describe("a Service's security groups", () => {
  const ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer-extra-security-groups";
  const POLICY = "virtual-clusters-security-groups";
  const service = (groups: string) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web", annotations: { [ANNOTATION]: groups } },
    spec: { ports: [{ port: 80 }] },
  });

  test("may be those that the platform lists, and no other", async () => {
    const refusal = "cloudController.securityGroupIds";
    await expect(cluster.tenant.apply(service(`${ALLOWED_GROUP}, sg-2`))).rejects.toThrow(refusal);
    await cluster.tenant.apply(service(ALLOWED_GROUP));
    const patch = JSON.stringify({ metadata: service("sg-2").metadata });
    await expect(kubectl("patch", "service/web", "--subresource=status", "--patch", patch)).rejects.toThrow(refusal);
  });

  test("by a policy that the cluster's administrator cannot change", async () => {
    const unbind = ["delete", `validatingadmissionpolicybinding/${POLICY}`];
    for (const attempt of [
      unbind,
      ["label", `validatingadmissionpolicy/${POLICY}`, "a=b"],
      ["delete", "--raw=/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"],
    ]) {
      await expect(kubectl(...attempt)).rejects.toThrow("only-the-platform-team-may-do-this");
    }
    await expect(kubectl(...unbind, "--as=a", "--as-group=system:masters")).rejects.toThrow(
      "impersonating the system:masters group is not allowed",
    );
    expect(await kubectl("auth", "whoami", "--as=a", "--as-group=b")).toContain("b");
  });
});

test("a kubelet keeps CPU and memory back, and evicts before the machine runs out", async () => {
  const [{ metadata, status }] = await cluster.tenant.ready(1, "nodes");
  const kept = (what: string) => parseQuantity(status.capacity[what])! - parseQuantity(status.allocatable[what])!;
  expect(kept("cpu")).toBeGreaterThan(0.059);
  expect(kept("memory")).toBeGreaterThan(1024 * 2 ** 20);
  const { kubeletconfig } = JSON.parse(await kubectl("get", `--raw=/api/v1/nodes/${metadata.name}/proxy/configz`));
  expect(parseQuantity(kubeletconfig.evictionHard["memory.available"])).toBeGreaterThan(100 * 2 ** 20);
});

describe("a request for a certificate", () => {
  let serial = 0;
  /** Gives how it was answered. */
  async function request(node: string, names: string | undefined, ...as: string[]) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key"];
    const subject = [
      "-subj",
      `/O=system:nodes/CN=system:node:${node}`,
      ...(names ? ["-addext", `subjectAltName=${names}`] : []),
    ];
    const pem = await sandbox.run([await toolPath("aws", "openssl"), "req", "-new", ...key, ...subject], {
      cwd: sandbox.folder(),
    });
    const name = `request-${serial++}`;
    const spec = {
      request: btoa(pem),
      signerName: `kubernetes.io/${names ? "kubelet-serving" : "kube-apiserver-client-kubelet"}`,
      usages: ["digital signature", names ? "server auth" : "client auth"],
    };
    const input = JSON.stringify({
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      metadata: { name },
      spec,
    });
    await sandbox.run(
      ["kubectl", `--kubeconfig=${cluster.tenant.kubeconfig}`, ...as, "create", "--validate=false", "--filename=-"],
      { input },
    );
    const { type, message = "" } = await until(
      "an answer",
      async () => (await cluster.tenant.get("csr", name)).status.conditions?.[0],
    );
    return `${type} ${message}`.trim();
  }

  test("of a node is approved for its own address, and for nobody else's", async () => {
    const [own, other] = await cluster.tenant.ready(2, "nodes");
    const address = ({ status }) => status.addresses.find(({ type }) => type === "InternalIP").address;
    const { name } = own.metadata;
    const asking = (names: string) => request(name, names, `--as=system:node:${name}`, "--as-group=system:nodes");

    expect(await asking(`IP:${address(own)}`)).toBe("Approved");
    for (const foreign of ["DNS:kubernetes.default.svc", "IP:10.96.0.1", `IP:${address(other)}`])
      expect(await asking(`IP:${address(own)},${foreign}`)).toMatch(/^Denied .*not a name or address of/);
  });

  test("with a join token is refused a live node's name", async () => {
    const read = new GetSecretValueCommand({ SecretId: secretName(cluster.name, "join", "nodes") });
    const token = `--token=${JSON.parse((await sandbox.client(SecretsManagerClient).send(read)).SecretString!).token}`;
    const [live] = await nodeNames();
    expect(await request(live, undefined, token)).toBe(`Denied ${live} is the name of a live node`);
    expect(await request("new-machine", undefined, token)).toBe("Approved");
  });
});

test("a silent node is replaced, but not while all are silent", async () => {
  const [first, second] = await nodeNames();
  for (const name of [first, second]) await sandbox.on(name, "systemctl stop kubelet");
  const silence = await until("both to be silent", async () => {
    const conditions = (await cluster.tenant.get("nodes")).items.flatMap(({ status }) => status.conditions);
    return !conditions.some(isReady) && Date.now();
  });
  await cluster.reports(/problem +nodes +0 of 2 are Ready/);
  await until("three times the timeout", () => Date.now() > silence + 60_000);
  expect(await cluster.onHost("logs", "deployment/keeper")).not.toContain("being replaced");

  await sandbox.on(first, "systemctl start kubelet");
  await until("the other to go", async () => !(await nodeNames()).includes(second), 600);
  await cluster.tenant.runs("v1.", 2);
  expect(await nodeNames()).toContain(first);
  await cluster.healthy();
});

test("a tenant that lists and churns without end leaves its neighbour answering, with no restart", async () => {
  const pods = async () =>
    (await sandbox.get("pods", `--namespace=${neighbour.name}`, "--field-selector=status.phase=Running")).items
      .filter(({ metadata }) => metadata.ownerReferences[0].kind !== "Job")
      .map(({ metadata, status }) => [metadata.uid, status.containerStatuses.map((it) => it.restartCount)]);
  const before = await pods();
  await cluster.writeLarge(100, "live data");
  const writer = neighbour.writer();
  const list = `while :; do kubectl --kubeconfig="$0" get --raw ${CONFIG_MAPS} >/dev/null 2>&1; done`;
  const lists = [
    "timeout",
    "120",
    "sh",
    "-c",
    `for i in $(seq 12); do (${list}) & done; wait`,
    cluster.tenant.kubeconfig,
  ];
  let isOver = false;
  const listing = sandbox.run(lists).catch(() => (isOver = true));
  while (!isOver) await cluster.writeLarge(10, "history");
  await listing;
  const outcome = await writer.stop();
  console.log("the neighbour", outcome, await cluster.onHost("get", "pods"));

  expect(outcome).toMatchObject({ failed: 0, lost: [] });
  expect(outcome.written).toBeGreaterThan(20);
  expect(await pods()).toEqual(before);
  await neighbour.healthy();
});
