/** The two shipped stacks, in two accounts with a state each. The team's VPC has no way to the internet. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "cdktf";
import { PlatformStack } from "../../stacks/platform";
import { TeamStack } from "../../stacks/team";
import { type TestCluster, useBootedSandbox } from "../support/boot";
import { Flows, internet } from "../support/flows";
import { type Call, Principal, deployedRole } from "../support/iam";
import { Deployment, TEAM_ACCOUNT, until } from "../support/sandbox";

const sandbox = useBootedSandbox();
const PLATFORM_ACCOUNT = "123456789012";
const THIRD_ACCOUNT = "333333333333";

/** The simulator drops KMS's encryption context, so a key that it does know carries the same value. */
const CONTEXT_KEY = "aws:PrincipalTag/SecretARN";
const legible = (policy: string) => policy.replaceAll("kms:EncryptionContext:SecretARN", CONTEXT_KEY);

/** Synthesizes a shipped stack under these settings. Its state stays from one call to the next. */
function shipped(name: string, settings: Record<string, string>, build: (app: App) => void) {
  const outdir = join(sandbox.record.folder, `shipped-${name}`);
  Object.assign(process.env, settings);
  const app = new App({ outdir });
  build(app);
  app.synth();
  return new Deployment(sandbox, name, outdir);
}

const platformStack = (withdrawn: boolean) =>
  shipped(
    "platform",
    { TEAM_ADMINS: `arn:aws:iam::${TEAM_ACCOUNT}:role/admins`, WITHDRAWN: String(withdrawn) },
    (app) => new PlatformStack(app, "platform", TEAM_ACCOUNT),
  );

const teamStack = (profile: string, name = "team") =>
  shipped(name, { NAT: "none", MIN_NODES: "1" }, (app) => {
    Object.assign(new TeamStack(app, name, handoffFile).node.findChild("aws"), { profile });
  });

let platform: Deployment;
let team: Deployment;
let handoff;
let handoffFile: string;
let flows: Flows;
let cluster: TestCluster;
let node: string;

beforeAll(async () => {
  platform = await platformStack(false).apply();
  handoffFile = join(sandbox.folder(), "handoff.json");
  writeFileSync(handoffFile, await platform.terraform("output", "-json", "handoff"));
  handoff = JSON.parse(readFileSync(handoffFile, "utf8"));

  team = await teamStack("team").apply();
  flows = new Flows([...(await platform.state()), ...(await team.state())]);
  const { kubeconfig_command: command } = await team.outputs();
  cluster = await sandbox.cluster(command, {
    subnetId: flows.node("cluster_nodes").subnetId,
    env: { AWS_PROFILE: "team" },
  });
});

test("the team's node becomes Ready through the private name, and the team's kubeconfig works", async () => {
  const [ready] = await cluster.ready(1, "nodes");
  node = ready.metadata.name;
  const { Reservations } = await sandbox.aws("ec2", "describe-instances", "--profile=team", "--instance-ids", node);
  expect(Reservations).toHaveLength(1);
  expect(await sandbox.on(node, "grep server: /etc/kubernetes/kubelet.conf")).toContain(handoff.privateLink.hostname);
  expect(await cluster.kubectl("auth", "can-i", "*", "*")).toContain("yes");
});

test("the controllers, which waited for the team's stack, now act in its account", async () => {
  const names = Object.keys(handoff.controllerRoles);
  expect(names).toHaveLength(3);
  const deployments = names.map((name) => `deployment/${name}`);
  await sandbox.kubectl(
    "wait",
    `--namespace=${handoff.clusterName}`,
    "--for=condition=Available",
    "--timeout=300s",
    ...deployments,
  );
  await until(
    "the cloud controller to initialize the node",
    async () => !(await cluster.get("node", node)).spec.taints,
  );
});

test("the node reaches the control plane by PrivateLink and by nothing else", async () => {
  const from = flows.node("cluster_nodes");
  const link = flows.interfaceEndpoint("cluster_link");
  const balancer = flows.loadBalancer("", "10.100.128.9");
  expect([443, 8132, 22].map((port) => flows.passes(from, link, "tcp", port))).toEqual([true, true, false]);
  expect(flows.passes(from, internet(), "tcp", 443)).toBe(false);
  expect(flows.passes(from, balancer, "tcp", 443)).toBe(false);
  expect(flows.passes(internet(), balancer, "tcp", 443)).toBe(false);
  const direct = `curl --insecure --silent --max-time 3 https://${flows.one("aws_lb").dns_name}/readyz || echo unreachable`;
  expect(await sandbox.on(node, direct)).toContain("unreachable");
});

test("both second plans are empty", async () => {
  expect(await Promise.all([platform.plan(), team.plan()])).toEqual([[], []]);
});

test("the handoff holds no key, certificate or token", () => {
  expect(JSON.stringify(handoff)).not.toMatch(/BEGIN|eyJ|"[a-z0-9]{6}\.[a-z0-9]{16}"/);
});

test("with another account's credentials the team's plan stops", async () => {
  await expect(teamStack("default", "mistaken").plan()).rejects.toThrow(/is\s+for\s+the\s+account\s+210987654321/);
});

test("only the team's account may connect or read, and only its admins get the kubeconfig", async () => {
  const read = (part: string): Call[] => {
    const { secret_arn: resource, policy } = flows.one("aws_secretsmanager_secret_policy", part);
    const key = flows.one("aws_kms_key");
    return [
      { action: "secretsmanager:GetSecretValue", resource, resourcePolicy: policy },
      {
        action: "kms:Decrypt",
        resource: key.arn,
        resourcePolicy: legible(key.policy),
        context: { [CONTEXT_KEY]: resource },
      },
    ];
  };
  const [token, kubeconfig] = [read("join-team"), read("kubeconfig-team")];
  const platformsOwn = {
    action: "secretsmanager:GetSecretValue",
    resource: flows.one("aws_secretsmanager_secret", "kubeconfig-admin").arn,
  };
  const { arn, policies } = await deployedRole(sandbox, flows.one("aws_iam_role", "pool-general").arn);
  const nodeRole = new Principal(
    arn,
    policies.map((policy) => legible(JSON.stringify(policy))),
  );

  expect(await nodeRole.denied(token)).toEqual([]);
  expect(await nodeRole.allowed(kubeconfig)).toEqual([]);
  expect(await Principal.administrator(TEAM_ACCOUNT, "admins").denied(kubeconfig)).toEqual([]);
  expect(await Principal.administrator(TEAM_ACCOUNT, "others").allowed([kubeconfig[0], platformsOwn])).toEqual([]);
  expect(
    await Principal.administrator(THIRD_ACCOUNT, "admins").allowed([...token, ...kubeconfig, platformsOwn]),
  ).toEqual([]);
  expect(await allowedAccounts()).toEqual([PLATFORM_ACCOUNT, TEAM_ACCOUNT]);
});

test("the team's roles admit the cluster's own pods, and no other role of the platform", async () => {
  for (const { roleName, trustedRoleArn } of [handoff.keeperRole, ...Object.values<any>(handoff.controllerRoles)]) {
    const { arn: resource, trust: resourcePolicy } = await deployedRole(sandbox, roleName, TEAM_ACCOUNT);
    const assume = ["sts:AssumeRole", "sts:TagSession"].map((action) => ({ action, resource, resourcePolicy }));
    expect(await (await deployedRole(sandbox, trustedRoleArn)).denied(assume)).toEqual([]);
    expect(await Principal.administrator(PLATFORM_ACCOUNT).allowed(assume)).toEqual([]);
  }
});

test("once the share is withdrawn no further node can join, and the one that runs stays", async () => {
  const secret = ["secretsmanager", "get-secret-value", "--profile=team", "--secret-id", handoff.secrets.joinArn];
  const { token } = JSON.parse((await sandbox.aws(...secret)).SecretString);
  const curl = "curl --silent --cacert /etc/kubernetes/pki/ca.crt --output /dev/null --write-out '%{http_code}'";
  const status = () => sandbox.on(node, `${curl} --oauth2-bearer ${token} https://${handoff.privateLink.hostname}/api`);
  expect(await status()).toBe("200");

  await platformStack(true).apply();

  await until("the API to refuse the team's token", async () => (await status()) === "401");
  await until("the API to refuse the team's kubeconfig", () =>
    cluster.get("nodes").then(
      () => false,
      (error) => /Unauthorized|logged in/.test(error.message),
    ),
  );
  await expect(sandbox.aws(...secret)).rejects.toThrow("ResourceNotFoundException");
  expect(await allowedAccounts()).toEqual([PLATFORM_ACCOUNT]);
  expect(await sandbox.on(node, "systemctl is-active kubelet")).toContain("active");
});

async function allowedAccounts() {
  const id = flows.one("aws_vpc_endpoint_service").id;
  const { AllowedPrincipals } = await sandbox.aws(
    "ec2",
    "describe-vpc-endpoint-service-permissions",
    "--service-id",
    id,
  );
  return AllowedPrincipals.map(({ Principal: arn }) => arn.split(":")[4]).toSorted();
}
