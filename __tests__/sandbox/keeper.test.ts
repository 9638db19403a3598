import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { secretName } from "../../lib/contracts/secrets";
import { accountSubject, bindClusterRole } from "../../lib/kubernetes/rbac";
import { Inventory } from "../../programs/keeper/objects/inventory";
import { secretData, secretValue } from "../../programs/shared/kube-api";
import { deployedRole, requestTags, resourceTags } from "../support/iam";
import { type VirtualApi, putSecret, runCommand, useKeeper } from "../support/keeper";
import { type Deployment, until, useSandbox } from "../support/sandbox";
import { describeDraining } from "./keeper/draining";
import { describeJoining } from "./keeper/joining";
import { BAD, FIRST, SECOND, TRICKY, widget } from "./keeper/manifests";

const NAME = "payments";
const REGION = "eu-west-1";
const TOPIC = `arn:aws:sns:${REGION}:123456789012:on-call`;
const CORE = "/api/v1/namespaces";
const BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";

const sandbox = useSandbox();
const keeper = useKeeper(sandbox, NAME, REGION);
let virtual: VirtualApi;
let deployment: Deployment;

function cluster({ manifests = FIRST as any[], shared = true, lifetime = 86400, staticKeys = false } = {}) {
  return (stack) => {
    const staticCredentials = {
      namespace: "default",
      secretName: "keys",
      principalArn: "arn:aws:iam::123456789012:user/a",
    };
    const { keeper: it } = keeper.declare(stack, {
      hostOptions: staticKeys && { staticCredentials },
      objects: [bindClusterRole("team", "view", [{ kind: "Group", name: "team" }], "not-listed")],
      manifests,
      joinTokenLifetimeSeconds: lifetime,
      alarms: { topicArn: TOPIC },
    });
    it.controllerKubeconfig("controller");
    it.addObjects([bindClusterRole("controller", "view", [accountSubject("controller")])]);
    if (!shared) return;
    it.addJoinSecret("team");
    it.addKubeconfig("team", { server: "https://api.internal", clusterRole: "view" });
  };
}

const cli = (...args: string[]) => runCommand(sandbox, ...args, `--region=${REGION}`);
const whoIs = (token: string) =>
  virtual
    .as(token)
    .create<any>("/apis/authentication.k8s.io/v1/selfsubjectreviews", {})
    .then(
      ({ status }) => status.userInfo,
      () => undefined,
    );
const tokenIn = (kubeconfig) => kubeconfig.users[0].user.token;
const verdict = async () =>
  (await keeper.onHost("configmaps")).items.find((it) => it.metadata.name === "keeper-verdict")?.data;

async function published(kind, name) {
  const read = new GetSecretValueCommand({ SecretId: secretName(NAME, kind, name) });
  const { SecretString, VersionId } = await sandbox.client(SecretsManagerClient, { region: REGION }).send(read);
  return { ...JSON.parse(SecretString!), VersionId };
}

async function redeploy(options) {
  await deployment.synth(cluster(options)).apply();
  await keeper.start();
}

let plan: string;
beforeAll(async () => {
  ({ virtual } = keeper);
  deployment = sandbox.stack(cluster());
  plan = await deployment.terraform("apply", "-auto-approve", "-no-color");
  await keeper.certify("nobody");
  await keeper.start();
});

test("it is not ready while it cannot work, and takes up a new certificate without a restart", async () => {
  await until("a refusal", async () => /objects: .*forbidden/.test(String(await keeper.pod.readiness())));
  await keeper.certify("system:masters");
  await keeper.pod.ready();
  expect(await until("the verdict", verdict)).toMatchObject({ problem: "" });
});

test("the program fits a ConfigMap and stays out of the plan, like users' Secrets", async () => {
  const configMaps = JSON.stringify(await keeper.onHost("configmaps"));
  expect(configMaps.length).toBeLessThan(512 * 1024);
  expect(plan.length).toBeLessThan(50_000);
  expect(configMaps + plan).not.toContain("hunter2");
  expect(await deployment.plan()).toEqual([]);
});

test("objects arrive intact, whatever their order", async () => {
  expect(await virtual.api.get(`${CORE}/shop/configmaps/text`)).toMatchObject({ data: { text: TRICKY } });
  expect(await virtual.api.get("/apis/example.com/v1/namespaces/shop/widgets/one")).toBeDefined();
  expect(
    await virtual.api.get("/apis/rbac.authorization.k8s.io/v1/namespaces/not-listed/rolebindings/team"),
  ).toBeDefined();
});

test("restored into another cluster, the record holds only what that one lists, so nothing else is pruned", async () => {
  const host: any = { get: async () => undefined };
  const keys = async (clusterName: string) => [
    ...(await Inventory.load({ api: virtual.api, host, clusterName, log() {} }, [widget])).entries.keys(),
  ];
  expect(await keys(NAME)).toContain("/Namespace/default/shop");
  expect(await keys("other")).toEqual(["example.com/Widget/shop/one"]);
});

test("each join secret has the CA and a token of its own, for a day", async () => {
  const [own, team] = [await published("join", "nodes"), await published("join", "team")];
  expect(own).toMatchObject({ version: 1, caCertificate: virtual.ca });
  expect(own.token).not.toBe(team.token);
  expect((Date.parse(own.expiresAt) - Date.now()) / 3600_000).toBeCloseTo(23.9, 0);
  expect((await whoIs(own.token)).groups).toContain("system:bootstrappers:kubeadm:default-node-token");
  const { metadata } = (await virtual.api.get(`${CORE}/kube-system/secrets/bootstrap-token-${own.token.slice(0, 6)}`))!;
  expect(metadata.labels).toMatchObject({ "vcluster.loft.sh/token": "true" });
});

test("the kubeconfig command gives kubectl an administrator, and overwrites no other file", async () => {
  const file = join(sandbox.folder(), "config");
  expect(await cli("kubeconfig", NAME, "--output", file)).toMatchObject({ status: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await sandbox.kubectl(`--kubeconfig=${file}`, "auth", "can-i", "*", "*")).toBe("yes\n");
  expect((await cli("kubeconfig", NAME)).text).toBe(readFileSync(file, "utf8"));

  writeFileSync(file, "users: [{name: production}]");
  expect(await cli("kubeconfig", NAME, "--output", file)).toMatchObject({ status: 1 });
  expect(readFileSync(file, "utf8")).toContain("production");
  expect(await cli("kubeconfig", "paymnts")).toEqual({
    status: 1,
    text: expect.stringContaining(`There are: ${NAME}.`),
  });
});

test("another kubeconfig has its own server and role", async () => {
  const team = await published("kubeconfig", "team");
  expect(team.clusters[0].cluster.server).toBe("https://api.internal");
  await expect(virtual.as(tokenIn(team)).list("/api/v1/secrets")).rejects.toThrow("forbidden");
});

test("a controller's kubeconfig works from its files on the host, and no token is in the state", async () => {
  const secret = await keeper.onHost("secret/controller-access");
  const folder = sandbox.folder();
  for (const key in secret.data) writeFileSync(join(folder, key), secretValue(secret, key)!);
  const user = await sandbox.kubectl(`--kubeconfig=${folder}/controller.kubeconfig`, "auth", "whoami");
  expect(user).toContain("system:serviceaccount:kube-system:controller");

  await deployment.apply("-refresh-only");
  const state = await deployment.terraform("state", "pull");
  expect(state).not.toContain(secretValue(secret, "controller.token"));
  expect(state).not.toContain((await published("join", "nodes")).token);
});

test("the keeper can read no other Secret on the host, and change nothing of another cluster's", async () => {
  const asKeeper = `--as=system:serviceaccount:${NAME}:keeper`;
  await expect(keeper.onHost("secret/admin", asKeeper)).rejects.toThrow("Forbidden");

  const role = await deployedRole(sandbox, (await deployment.state("aws_iam_role"))[0].values.arn);
  const arn = (service, resource) => `arn:aws:${service}:${REGION}:123456789012:${resource}`;
  const writes = (name) => {
    const tags = resourceTags({ "virtual-clusters/cluster": name, [`kubernetes.io/cluster/${name}`]: "owned" });
    const group = arn("autoscaling", "autoScalingGroup:1:autoScalingGroupName/a");
    return [
      { action: "autoscaling:CompleteLifecycleAction", resource: group, context: tags },
      { action: "autoscaling:TerminateInstanceInAutoScalingGroup", resource: group, context: tags },
      { action: "autoscaling:RecordLifecycleActionHeartbeat", resource: group, context: tags },
      { action: "ec2:DeleteNetworkInterface", resource: arn("ec2", "network-interface/eni-1"), context: tags },
      {
        action: "ec2:CreateTags",
        resource: arn("ec2", "volume/vol-1"),
        context: { ...tags, ...requestTags({ "virtual-clusters/reclaim": "Delete" }) },
      },
    ];
  };
  const secrets = (await deployment.state("aws_secretsmanager_secret")).map(({ values }) => values.arn);
  const write = (resource) => ({ action: "secretsmanager:PutSecretValue", resource });
  expect(await role.denied([...writes(NAME), ...secrets.map(write)])).toEqual([]);
  const retag = writes(NAME).at(-1)!;
  const claim = { ...retag, context: { ...retag.context, ...requestTags({ "kubernetes.io/cluster/other": "owned" }) } };
  expect(await role.allowed([...writes("other"), claim, write(secrets[0].replace(NAME, "other"))])).toEqual([]);
});

test("a restart publishes nothing anew, unless the cluster has lost what was published", async () => {
  const read = () => Promise.all([published("join", "nodes"), published("kubeconfig", "admin")]);
  const before = await read();
  await (await keeper.start()).ready();
  expect(await read()).toEqual(before);

  await virtual.api.delete(`${CORE}/kube-system/secrets/bootstrap-token-${before[0].token.slice(0, 6)}`);
  await virtual.api.delete(`${CORE}/kube-system/serviceaccounts/virtual-clusters-admin`);
  await until("the revocation", async () => !(await whoIs(tokenIn(before[1]))));
  await (await keeper.start()).ready();
  const [join, admin] = await read();
  expect(join.token).not.toBe(before[0].token);
  expect(await whoIs(join.token)).toBeDefined();
  expect(await whoIs(tokenIn(admin))).toBeDefined();
});

test("status names what the keeper cannot put back, and exits with 2", async () => {
  const report = async () => {
    const { status, text } = await cli("status", NAME, "--json");
    const checks = Object.fromEntries(JSON.parse(text).checks.map((it) => [it.subject, it]));
    // A keeper that has just started reports that first.
    return checks.keeper.state === "problem" && !checks.keeper.summary.includes("not done yet") && { status, checks };
  };
  const { status, checks } = await until("the keeper's report", report, 60);
  expect(status).toBe(2);
  expect(checks.keeper.summary).toMatch(/objects: Widget shop\/one: .*failed calling webhook/);
  expect(checks.endpoint).toMatchObject({ state: "ok", url: virtual.server });
  expect(checks["API certificate"].state).toBe("ok");
  expect(checks["join token"]).toMatchObject({
    state: "ok",
    expiresAt: new Date((await published("join", "nodes")).expiresAt).toISOString(),
  });
});

test("that problem is in the field from which the alarms' metric is made", async () => {
  const aws = (...args: string[]) => sandbox.aws(...args, `--region=${REGION}`);
  const group = `--log-group-name=/virtual-clusters/${NAME}/status`;
  const [{ events }, { metricFilters }, { MetricAlarms }] = await Promise.all([
    aws("logs", "get-log-events", group, "--log-stream-name=keeper", "--limit=1"),
    aws("logs", "describe-metric-filters", group),
    aws("cloudwatch", "describe-alarms"),
  ]);
  const [{ metricName, metricNamespace, metricValue }] = metricFilters[0].metricTransformations;
  expect(JSON.parse(events[0].message)[metricValue.slice("$.".length)]).toBeGreaterThan(0);
  const watching = { MetricName: metricName, Namespace: metricNamespace, AlarmActions: [TOPIC] };
  expect(MetricAlarms.toSorted((a, b) => a.AlarmName.localeCompare(b.AlarmName))).toMatchObject([
    { ...watching, AlarmName: `${NAME}-problem` },
    { ...watching, AlarmName: `${NAME}-silence`, TreatMissingData: "breaching" },
  ]);
});

describe("after a change with bad objects, one secret less, short tokens and static keys", () => {
  let withdrawn: string[];
  let waiterStatus: number;
  beforeAll(async () => {
    withdrawn = [(await published("join", "team")).token, tokenIn(await published("kubeconfig", "team"))];
    await putSecret(sandbox, "default", "keys", {
      AWS_ACCESS_KEY_ID: "SANDBOX123456789012",
      AWS_SECRET_ACCESS_KEY: "sandbox",
    });
    await redeploy({ manifests: [...SECOND, ...BAD], shared: false, lifetime: 30, staticKeys: true });
    const waiter = await keeper.runPodOf(await keeper.onHost("job/keeper-verdict"));
    waiterStatus = await waiter.exit;
  });

  test("Terraform fails with each object's reason, and no Secret's value", async () => {
    expect(waiterStatus).toBe(0);
    const message = await deployment.plan().then(String, (error) => error.message.replace(/\s+/g, " "));
    expect(message).toMatch(/ConfigMap shop\/typo: .*\.dta: field not declared/);
    expect(message).toContain("Gadget unknown: the cluster has no such kind in example.org/v1");
    expect(message).toContain("Secret shop/misfit:");
    expect(message).toContain("Secret shop/nested:");
    expect(message + keeper.pod.log).not.toContain("hunter4");
    expect(await keeper.pod.readiness()).toMatch(/^objects: /);
  });

  test("the other objects are updated, and removed ones pruned", async () => {
    const get = (path) => virtual.api.get<any>(path);
    expect((await get(`${CORE}/shop/configmaps/text`)).data).toEqual({ text: "new" });
    expect((await get(`${CORE}/shop/secrets/password`)).data).toEqual(secretData({ password: "hunter3" }));
    expect((await get(`${BINDINGS}/readers`)).roleRef.name).toBe("edit");
    expect(await get(`${CORE}/shop/configmaps/removed`)).toBeUndefined();
  });

  test("pruning spares what is marked, was there before, or holds a listed object", async () => {
    const spared = [
      `${CORE}/shop/configmaps/kept`,
      `${CORE}/kube-node-lease`,
      `${CORE}/shop`,
      "/apis/example.com/v1/namespaces/shop/widgets/one",
    ];
    for (const path of spared) {
      const { metadata } = (await virtual.api.get(path))!;
      expect([path, metadata.deletionTimestamp, metadata.labels?.ours]).toEqual([path, undefined, undefined]);
    }
  });

  test("what was withdrawn is revoked", async () => {
    // The API remembers a good token for ten seconds.
    for (const token of withdrawn) await until("a refusal", async () => !(await whoIs(token)), 60);
    expect(await whoIs(tokenIn(await published("kubeconfig", "admin")))).toBeDefined();
  });

  test("join tokens stay fresh: each follows the last, which then ends", async () => {
    const next = (last) =>
      until("a new token", () => published("join", "nodes").then((it) => it.token !== last.token && it));
    const first = await next(await published("join", "nodes"));
    const second = await next(first);
    expect(Date.parse(second.expiresAt)).toBeGreaterThan(Date.parse(first.expiresAt));
    await until("the first to end", async () => !(await whoIs(first.token)));
    expect(await whoIs((await published("join", "nodes")).token)).toBeDefined();
  });

  test("a deploy without them passes, and prunes all but a namespace that is still in use", async () => {
    await redeploy({ manifests: [SECOND[4]], shared: false, staticKeys: true });
    await keeper.pod.ready();
    await until("the verdict", async () => (await verdict()).problem === "");
    expect(await deployment.plan()).toEqual([]);
    expect(keeper.pod.log).toContain("left Namespace shop, which holds configmaps/kept");
    expect(await virtual.api.get(`${CORE}/shop/configmaps/text`)).toBeUndefined();
    expect(await virtual.api.get(`${CORE}/shop/configmaps/kept`)).toBeDefined();
    const report = () => cli("status", NAME).then(({ text }) => text.includes("every chore is in order") && text);
    const lines = (await until("the keeper's report", report, 60)).trim().split("\n");
    // The node of the simulated pods has no kubelet.
    expect(lines.filter((it) => !it.startsWith("ok"))).toEqual([expect.stringMatching(/^problem +nodes .*simulated/)]);
  });
});

describeDraining(keeper);
describeJoining(keeper);
