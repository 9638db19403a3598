/** What release 0.1.1 deployed and stored, taken over by the present code. The tests are steps, in order. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformOutput } from "cdktf";
import * as present from "cdktf-virtual-clusters";
import { type TestCluster, useBootedSandbox } from "../support/boot";
import { definitionOf } from "../support/custom-resources";
import { buildRelease, RELEASED_IMAGES } from "../support/released";
import { type Change, type Deployment, TEAM_ACCOUNT, until } from "../support/sandbox";

const sandbox = useBootedSandbox();
const BUCKET = "backups";
const POOL = { instanceTypes: ["t3.large"], minSize: 1, maxSize: 1 };
/** The one line that the upgrade asks for. */
const PINNED = { kubernetesVersion: "1.34" };

type Library = typeof present;
let handoff: string;
const namespaces = new Set<string>();

const STACKS = {
  store: (library: Library) => (stack) => new library.BackupStore(stack, "store", { bucketName: BUCKET }),
  host: (library: Library, props) => (stack) => new library.EksHost(stack, "host", { clusterName: "other", ...props }),
  payments: (library: Library, props) => (stack) => {
    const backupStore = { bucketName: BUCKET };
    const host = library.HostCluster.fromEks(stack, "host", { clusterName: "platform", backupStore });
    const cluster = new library.VirtualCluster(stack, "payments", { host, ...props });
    cluster.addNodePool("general", POOL);
    namespaces.add(cluster.clusterName);
    const { clusterName: name, kubeconfigCommand, endpoint } = cluster;
    new TerraformOutput(stack, "facts", { value: { name, kubeconfigCommand, url: endpoint.url } });
  },
  shared: (library: Library, props) => (stack) => {
    const host = library.HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const sharing = { endpoint: { internal: true }, sharedWith: { account: TEAM_ACCOUNT } };
    const cluster = new library.VirtualCluster(stack, "shared", { host, ...sharing, ebsCsi: false, ...props });
    namespaces.add(cluster.clusterName);
    new TerraformOutput(stack, "handoff", { value: cluster.handoff });
  },
  team: (library: Library) => (stack) => {
    stack.node.findChild("aws").profile = "team";
    const network = new library.Network(stack, "network");
    new library.SharedCluster(stack, "cluster", { handoff, network }).addNodePool("general", { ...POOL, minSize: 0 });
  },
};
type Name = keyof typeof STACKS;

const deployments = {} as Record<Name, Deployment>;
const withPresent = (name: Name, props = {}) => deployments[name].synth(STACKS[name](present, props));
let facts: Record<string, string>;
let cluster: TestCluster;
let backup: string;
let before: Awaited<ReturnType<typeof stored>>;

/** All that must outlast the upgrade, which is all but the approver of kubelets' certificates. */
async function stored() {
  const onHost = async (kind: string) => (await sandbox.get(kind, `--namespace=${facts.name}`)).items;
  const keys = (await onHost("secrets")).flatMap(({ metadata, data = {} }) =>
    ["tls.key", "config.json"].flatMap((key) => (data[key] ? [[`${metadata.name}/${key}`, data[key]]] : [])),
  );
  const kinds = "namespaces,configmaps,secrets,services,serviceaccounts,deployments,daemonsets,clusterroles,widgets";
  const objects = (await cluster.get(kinds, "--all-namespaces")).items
    .filter(({ type }) => type !== "bootstrap.kubernetes.io/token")
    .map(({ kind, metadata }) => [`${kind}/${metadata.namespace ?? ""}/${metadata.name}`, metadata.uid]);
  const stays = ([name]: string[]) => !name.includes("csr-approver");
  return {
    keys: Object.fromEntries(keys.filter(stays)),
    volumes: (await onHost("persistentvolumeclaims")).map(({ metadata, spec }) => [metadata.uid, spec.volumeName]),
    objects: Object.fromEntries(objects.filter(stays)),
    password: atob((await cluster.get("secret", "password")).data.password),
  };
}

/** What a plan would delete or replace, but for what is made anew from what stays. */
function losses(plan: Change[]) {
  const derived = /^(tls_cert_request|tls_locally_signed_cert|kubernetes_job_v1|kubernetes_config_map_v1)\./;
  // The host's EBS driver gets a narrower policy in its place, and the keeper does the approver's work.
  const isLoss = (address: string) => !derived.test(address) && !/AmazonEBSCSIDriverPolicy|csr-approver/.test(address);
  return plan.filter(({ action, address }) => action.includes("delete") && isLoss(address));
}

/**
 * Under the VPC CNI, that release's own policy keeps its API server from DNS. This one opens each range that it
 * excepts, as its users on EKS had to.
 */
async function allowDns(namespace: string) {
  const ranges = ["10.0.0.0/8", "10.100.0.0/16", "172.16.0.0/12"];
  const ports = ["UDP", "TCP"].map((protocol) => ({ protocol, port: 53 }));
  const spec = {
    podSelector: {},
    policyTypes: ["Egress"],
    egress: [{ to: ranges.map((cidr) => ({ ipBlock: { cidr } })), ports }],
  };
  const policy = {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "by-hand", namespace },
    spec,
  };
  await sandbox.kubectl("wait", "--for=create", "--timeout=10m", `namespace/${namespace}`);
  await sandbox.run(["kubectl", "create", "--filename=-"], { input: JSON.stringify(policy) });
}

/** The sandbox has no image of that release's approver of kubelets' certificates, so nothing may wait for its pod. */
const withoutApprover = (build) => (stack) => {
  build(stack);
  for (const it of stack.node.findAll())
    if (it.node.path.endsWith("/csr-approver/deployment")) it.addOverride("wait_for_rollout", false);
};

beforeAll(async () => {
  const { library, command } = await buildRelease(sandbox.folder());
  await sandbox.boot.addKubernetes("1.34", RELEASED_IMAGES);
  const deploy = async (name: Name) =>
    (deployments[name] = await sandbox.stack(withoutApprover(STACKS[name](library, {})), name).apply());
  const share = async () => {
    handoff = join(sandbox.folder(), "handoff.json");
    writeFileSync(handoff, await (await deploy("shared")).terraform("output", "-json", "handoff"));
    await deploy("team");
  };
  const deploys = [deploy("store").then(() => deploy("host")), deploy("payments"), share()];
  await Promise.all([...deploys, ...[...namespaces].map(allowDns)]);

  ({ facts } = await deployments.payments.outputs());
  cluster = await sandbox.cluster(facts.kubeconfigCommand);
  await cluster.ready(1, "nodes");
  await cluster.apply(definitionOf("example.com/v1", "Widget"), {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "password" },
    stringData: { password: "hunter2" },
  });
  await cluster.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com");
  await cluster.apply({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "blue" }, size: 3 });
  before = await stored();
  backup = (await sandbox.run([process.execPath, command, "backup", facts.name])).trim();
});

test("before the deploy, the new command backs up, and refuses to restore", async () => {
  const taken = (await sandbox.cli(["backup", facts.name])).trim();
  await expect(sandbox.cli(["restore", facts.name, "--from", taken, "--yes"])).rejects.toThrow(
    "was deployed by release 0.1. Deploy it with this one first",
  );
  expect(await stored()).toMatchObject(before);
});

test.each<Name>(["payments", "host"])(
  "unchanged code for %s stops at its plan, with the line to write",
  async (name) => {
    const failure = await withPresent(name)
      .plan()
      .then(JSON.stringify, (error) => error.message.replace(/\s+/g, " "));
    expect(failure).toContain('kubernetesVersion: "1.34"');
  },
);

test.each<Name>(["store", "host", "shared", "team", "payments"])(
  "with it, the plan of %s loses nothing",
  async (name) => {
    expect(losses(await withPresent(name, PINNED).plan())).toEqual([]);
  },
);

test("the deploy keeps the keys, the volume, the endpoint and every object, and a second plan is empty", async () => {
  const [{ metadata: oldNode }] = await cluster.ready(1, "nodes");
  await deployments.payments.apply();
  await sandbox.kubectl("delete", `--namespace=${facts.name}`, "networkpolicy/by-hand");

  expect((await deployments.payments.outputs()).facts).toEqual(facts);
  expect(Object.keys(before.keys)).toEqual(expect.arrayContaining(["cluster-ca/tls.key", "encryption/config.json"]));
  expect(Object.keys(before.objects)).toContain("Widget/default/blue");
  // By the kubeconfig that the earlier release published.
  expect(await stored()).toMatchObject(before);
  expect(await deployments.payments.plan()).toEqual([]);
  expect(await deployments.payments.state("kubernetes_persistent_volume_claim_v1")).toEqual([]);
  await expect(cluster.get("clusterrolebinding", "virtual-clusters:approve-new-nodes")).rejects.toThrow("NotFound");

  const isOld = ({ metadata }) => metadata.uid === oldNode.uid;
  await until("the old node to go", async () => !(await cluster.get("nodes")).items.some(isOld), 600);
  await cluster.runs("v1.34.", 1);
  const [node] = await cluster.ready(1, "nodes");
  const health = () =>
    cluster.kubectl("get", `--raw=/api/v1/nodes/${node.metadata.name}/proxy/healthz`).catch(() => "");
  expect(await until("the tunnel", health)).toBe("ok");
});

test("the earlier release's backup restores", async () => {
  await cluster.kubectl("delete", "secret/password", "widget/blue");
  await sandbox.cli(["restore", facts.name, "--from", backup, "--yes"]);
  expect(await until("the API", () => stored().catch(() => undefined))).toMatchObject(before);
});
