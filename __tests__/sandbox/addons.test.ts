import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  CreateSecurityGroupCommand,
  CreateVpcCommand,
  DeleteSecurityGroupCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack, TerraformVariable } from "cdktf";
import {
  Addons,
  ControllerRoles,
  HostCluster,
  HostNamespace,
  Keeper,
  Network,
  VirtualCluster,
} from "cdktf-virtual-clusters";
import { pinnedImages } from "../../lib/core/versions";
import { clusterTags } from "../../lib/nodes/tags";
import { freePort, run } from "../../lib/sandbox/processes";
import { API_CALLS, type Owner, accessReviews, awsCalls } from "../support/controller-calls";
import { CoreDnsServers } from "../support/core-dns";
import { Principal, deployedRole, requestTags, resourceTags } from "../support/iam";
import { isSignedBy, trusts } from "../support/issuer";
import { runPod, startVirtualApi } from "../support/keeper";
import { type Deployment, TEAM_ACCOUNT, until, useSandbox } from "../support/sandbox";

const ACCOUNT = "123456789012";
const REGION = "eu-west-1";
const CONTROLLERS = ["cloud-controller", "ebs-csi", "autoscaler"] as const;
const PROVIDER = "https://login.example.org";
const GROUP = "/shop ${team} $(devs)";

const sandbox = useSandbox();
const ports = { upstream: 0, stub: 0 };
let deployment: Deployment;
let state: { address: string; type: string; values: any }[];
let out: Record<string, any>;

/** Two clusters in one VPC, and the controllers of a third, whose nodes are in the team's account. */
function platform(stack: TerraformStack) {
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const network = new Network(stack, "network", { region: REGION });
  const variable = (id: string, value: unknown) => new TerraformVariable(stack, id, { default: value });
  const shared = { host, network, serviceCidr: "172.20.0.0/16" };
  const upstreams = variable("upstreams", [`127.0.0.1:${ports.upstream}`]).listValue;

  const payments = new VirtualCluster(stack, "payments", {
    ...shared,
    autoscaler: { maxCpu: variable("cpu", 64).numberValue, maxMemoryGiB: 256 },
    workloadIdentity: true,
    access: {
      oidc: { issuerUrl: PROVIDER, clientId: "kubectl", requiredClaims: { tenant: "a,b=c" } },
      groups: [
        { group: variable("admins", "admins").stringValue, role: "cluster-admin" },
        { group: GROUP, role: "cluster-admin", namespaces: ["shop"] },
      ],
    },
    dns: {
      clusterDomain: "payments.local",
      upstreams,
      stubZones: { "corp.test": [`127.0.0.1:${ports.stub}`] },
      // Under the stub zone, which must not hide it.
      externalZone: "k8s.corp.test",
    },
  });
  const search = new VirtualCluster(stack, "search", {
    ...shared,
    workloadIdentity: { servedBy: "cloudfront" },
    dns: { upstreams },
  });
  const pools = [payments, search].map((it) =>
    it.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 0, maxSize: 3 }),
  );
  const uploader = payments.addServiceAccountRole("uploader", { namespace: "shop", serviceAccount: "uploader" });

  const namespace = new HostNamespace(stack, "remote", { host, name: "remote" });
  const images = pinnedImages("1.34");
  const remote = new Addons(stack, "remote-addons", {
    namespace,
    images,
    nodes: { accountId: TEAM_ACCOUNT, region: REGION },
  });
  const keys = { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" };
  const admin = {
    server: "https://remote",
    secret: namespace.addSecret(stack, "none", { "ca.crt": "-", "tls.crt": "-", "tls.key": "-" }),
    keys,
  };
  const controlPlane: any = { admin, objects: [], ready: [] };
  remote.install(
    new Keeper(stack, "remote-keeper", { namespace, images, controlPlane, url: "https://remote", region: REGION }),
  );

  const describe = (cluster: VirtualCluster) => ({
    name: cluster.clusterName,
    issuer: cluster.addons.issuer!.url,
    joinSecret: cluster.keeper.joinSecret.secretArn,
    kubeconfigSecret: cluster.keeper.kubeconfig.secretArn,
    keeperRole: cluster.keeper.role.roleArn,
    roles: cluster.addons.agreedRoles,
  });
  const value = {
    payments: describe(payments),
    search: describe(search),
    vpcId: network.vpcId,
    nodeRole: pools[0].role.roleArn,
    uploader: uploader.roleArn,
    remote: remote.agreedRoles,
  };
  new TerraformOutput(stack, "all", { value });
}

beforeAll(async () => {
  Object.assign(ports, { upstream: await freePort(), stub: await freePort() });
  deployment = await sandbox.stack(platform).apply();
  ({ all: out } = await deployment.outputs());
  state = await deployment.state();
});

const deployed = (type: string, part: string) =>
  state.find((it) => it.type === type && it.address.includes(part))!.values;
const roleOf = (cluster: string, controller: string) =>
  deployedRole(sandbox, out[cluster].roles[controller].trustedRoleArn);
const podOf = async (namespace: string, name: string) =>
  (await sandbox.get(`deployment/${name}`, `--namespace=${namespace}`)).spec.template.spec;
const envOf = (container) => Object.fromEntries(container.env.map(({ name, value }) => [name, value]));

function owner(cluster: string): Owner {
  const { tag_specifications } = deployed("aws_launch_template", cluster);
  const group = deployed("aws_autoscaling_group", cluster).tag;
  const tags = {
    securityGroup: deployed("aws_security_group", `${cluster}_nodes`).tags,
    instance: tag_specifications.find((it) => it.resource_type === "instance").tags,
    group: Object.fromEntries(group.map(({ key, value }) => [key, value])),
  };
  return { clusterName: out[cluster].name, account: ACCOUNT, region: REGION, tags };
}

async function keeperFiles(cluster: string) {
  const { data } = await sandbox.get("secret/keeper", `--namespace=${out[cluster].name}`);
  const objects = JSON.parse(gunzipSync(Buffer.from(atob(data.objects), "base64")).toString());
  return { objects, packed: atob(data.objects), settings: JSON.parse(atob(data["settings.json"])) };
}

test("a second plan is empty", async () => {
  expect(await deployment.plan()).toEqual([]);
});

describe("IAM", () => {
  test.each(CONTROLLERS)("%s may make the calls in its source, for its own cluster", async (controller) => {
    const role = await roleOf("payments", controller);
    expect(await role.denied(Object.values(awsCalls(owner("payments"))[controller]).flat())).toEqual([]);
  });

  test.each(CONTROLLERS)("%s may change nothing of another cluster's, account's or region's", async (controller) => {
    const role = await roleOf("payments", controller);
    const own = owner("payments");
    const writes = (it: Owner) => Object.values(awsCalls(it)).flatMap((calls) => calls.writes);
    const elsewhere = [owner("search"), { ...own, region: "us-east-1" }, { ...own, account: TEAM_ACCOUNT }];
    expect(await role.allowed(elsewhere.flatMap(writes))).toEqual([]);
    const others = CONTROLLERS.filter((name) => name !== controller).flatMap((name) => awsCalls(own)[name].writes);
    expect(await role.allowed(others)).toEqual([]);
  });

  test.each(CONTROLLERS)("%s cannot tag or copy its way to another cluster's resources", async (controller) => {
    const claim = {
      ...owner("payments").tags.group,
      ...clusterTags(out.payments.name),
      "ebs.csi.aws.com/cluster": "true",
    };
    const context = { ...resourceTags(clusterTags(out.search.name)), ...requestTags(claim) };
    const attempts = [
      ["ec2:CreateTags", "security-group/sg-1"],
      ["ec2:CreateTags", "volume/vol-1"],
      ["ec2:CreateTags", "instance/i-1"],
      ["ec2:CopyVolumes", "volume/vol-1"],
      ["elasticloadbalancing:AddTags", "loadbalancer/a1"],
      ["elasticloadbalancing:CreateListener", "loadbalancer/net/a1/1"],
      ["autoscaling:CreateOrUpdateTags", "autoScalingGroup:1:autoScalingGroupName/a"],
    ].map(([action, it]) => ({
      action,
      resource: `arn:aws:${action.split(":")[0]}:${REGION}:${ACCOUNT}:${it}`,
      context,
    }));
    const snapshot = { action: "ec2:CreateVolume", resource: `arn:aws:ec2:${REGION}::snapshot/snap-1`, context };
    expect(await (await roleOf("payments", controller)).allowed([...attempts, snapshot])).toEqual([]);
  });

  test("the cloud controller cannot touch its own cluster's endpoint", async () => {
    const { arn, tags } = deployed("aws_lb", "payments");
    const call = { action: "elasticloadbalancing:DeleteLoadBalancer", context: resourceTags(tags) };
    const role = await roleOf("payments", "cloud-controller");
    // As if the nodes were in the host's region.
    expect(await role.may({ ...call, resource: arn.replace("us-east-1", REGION) })).toBe(false);
  });

  test("a node may read its own join secret, use Session Manager and pull images, and no more", async () => {
    const role = await deployedRole(sandbox, out.nodeRole);
    const read = (resource: string) => ({ action: "secretsmanager:GetSecretValue", resource });
    const channels = ["CreateControl", "CreateData", "OpenControl", "OpenData"].map((it) => `ssmmessages:${it}Channel`);
    const repository = `arn:aws:ecr:${REGION}:${ACCOUNT}:repository/shop`;
    const needed = [
      read(out.payments.joinSecret),
      { action: "ssm:UpdateInstanceInformation", resource: `arn:aws:ec2:${REGION}:${ACCOUNT}:instance/i-1` },
      ...[...channels, "ecr:GetAuthorizationToken"].map((action) => ({ action, resource: "*" })),
      ...["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"].map((action) => ({ action, resource: repository })),
    ];
    expect(await role.denied(needed)).toEqual([]);
    expect(await role.allowed([out.search.joinSecret, out.payments.kubeconfigSecret].map(read))).toEqual([]);
    expect(new Set(role.statements.flatMap((it) => it.Action))).toEqual(new Set(needed.map((it) => it.action)));
  });

  test("the docs list exactly the write actions that some role has on every resource of a kind", async () => {
    const roles = await Promise.all(
      state.filter((it) => it.type === "aws_iam_role").map((it) => deployedRole(sandbox, it.values.arn)),
    );
    const unscoped = roles
      .flatMap((role) => role.statements)
      .filter((it) => it.Effect === "Allow" && !it.Condition && it.Resource.some((arn) => /(^|:[\w-]+\/)\*$/.test(arn)))
      .flatMap((it) => it.Action)
      .filter((action) => !/:(Describe|Get|BatchGet|List)/.test(action));
    const page = readFileSync(join(__dirname, "../../docs/iam.md"), "utf8");
    const table = page.split(/^## /m).find((section) => section.startsWith("Writes that AWS cannot scope"))!;
    expect(new Set(unscoped)).toEqual(new Set(table.match(/(?<=^\| `)\w+:\w+/gm)));
  });
});

describe("the controllers' pods", () => {
  test("act in the nodes' region and VPC, under the cluster's name and limits", async () => {
    const { name } = out.payments;
    const pods = await Promise.all(CONTROLLERS.map((it) => podOf(name, it)));
    expect(pods.map((pod) => envOf(pod.containers[0]).AWS_REGION)).toEqual([REGION, REGION, REGION]);
    const { data } = await sandbox.get("configmap/cloud-controller", `--namespace=${name}`);
    expect(data["cloud.conf"]).toContain(`KubernetesClusterID = ${name}\nRegion = ${REGION}\nVPC = ${out.vpcId}\n`);
    expect(pods[1].containers[0].command).toContain(`--k8s-tag-cluster-id=${name}`);
    expect(pods[2].containers[0].command).toEqual(
      expect.arrayContaining(["--cores-total=0:64", "--memory-total=0:256"]),
    );
  });

  test("the autoscaler discovers its own cluster's groups, and no other's", async () => {
    const { command } = (await podOf(out.payments.name, "autoscaler")).containers[0];
    const wanted = /asg:tag=(\S+)/
      .exec(command.join(" "))![1]
      .split(",")
      .map((tag) => tag.split("="));
    const found = ["payments", "search"].filter((it) =>
      wanted.every(([key, value]) => owner(it).tags.group[key] === value),
    );
    expect(found).toEqual(["payments"]);
  });
});

describe("workload identity", () => {
  const claims = () => ({
    iss: out.payments.issuer,
    sub: "system:serviceaccount:shop:uploader",
    aud: ["sts.amazonaws.com"],
  });

  test("a role trusts one service account of one cluster, for one audience", async () => {
    const role = await deployedRole(sandbox, out.uploader);
    const changes = [{}, { iss: out.search.issuer }, { sub: "system:serviceaccount:shop:other" }, { aud: ["vault"] }];
    const answers = await Promise.all(changes.map((change) => trusts(role, { ...claims(), ...change })));
    expect(answers).toEqual([true, false, false, false]);
  });

  test("anyone may read the two documents, and only the cluster's own keeper may write them", async () => {
    const { arn } = deployed("aws_s3_bucket", "payments");
    const { policy: resourcePolicy } = deployed("aws_s3_bucket_policy", "payments");
    const call = (action: string, key: string) => ({
      action,
      resource: `${arn}/${key}`,
      resourcePolicy,
      resourceAccount: ACCOUNT,
    });
    const documents = (action: string) =>
      [".well-known/openid-configuration", "openid/v1/jwks"].map((key) => call(action, key));
    const stranger = Principal.administrator(TEAM_ACCOUNT);
    expect(await stranger.denied(documents("s3:GetObject"))).toEqual([]);
    expect(await stranger.allowed([...documents("s3:PutObject"), call("s3:GetObject", "other")])).toEqual([]);
    expect(await (await deployedRole(sandbox, out.payments.keeperRole)).denied(documents("s3:PutObject"))).toEqual([]);
    expect(await (await deployedRole(sandbox, out.search.keeperRole)).allowed(documents("s3:PutObject"))).toEqual([]);
  });

  test("behind CloudFront the bucket stays private, and only that distribution reads it", async () => {
    const distribution = deployed("aws_cloudfront_distribution", "search");
    expect(out.search.issuer).toBe(`https://${distribution.domain_name}`);
    expect(deployed("aws_s3_bucket_public_access_block", "search").block_public_policy).toBe(true);
    const read = {
      action: "s3:GetObject",
      resource: `${deployed("aws_s3_bucket", "search").arn}/openid/v1/jwks`,
      resourcePolicy: deployed("aws_s3_bucket_policy", "search").policy,
      resourceAccount: ACCOUNT,
    };
    const through = (arn: string) =>
      new Principal("cloudfront.amazonaws.com").may({ ...read, context: { "aws:SourceArn": arn } });
    expect(await Promise.all([through(distribution.arn), through(`${distribution.arn}2`)])).toEqual([true, false]);
    expect(await Principal.administrator(TEAM_ACCOUNT).may(read)).toBe(false);
  });
});

describe("with the nodes in another account", () => {
  const teamRole = (controller: string) => deployedRole(sandbox, out.remote[controller].roleName, TEAM_ACCOUNT);
  beforeAll(async () => {
    const { team } = sandbox.app((app) => {
      const stack = new TerraformStack(app, "team");
      new AwsProvider(stack, "aws", { profile: "team", region: REGION });
      new ControllerRoles(stack, "controllers", { clusterName: "remote", region: REGION, roles: out.remote });
    });
    await team.apply();
  });

  test.each(CONTROLLERS)("%s may assume its agreed role, which no one else may, and do nothing else", async (name) => {
    const [own, agreed] = await Promise.all([deployedRole(sandbox, out.remote[name].trustedRoleArn), teamRole(name)]);
    const calls = ["sts:AssumeRole", "sts:TagSession"].map((action) => ({
      action,
      resource: agreed.arn,
      resourcePolicy: agreed.trust,
    }));
    expect(await own.denied(calls)).toEqual([]);
    expect(own.statements.map((it) => it.Resource)).toEqual([[agreed.arn]]);
    expect(await Principal.administrator(ACCOUNT).allowed(calls)).toEqual([]);
  });

  test.each(CONTROLLERS)("the agreed role lets %s make its calls there", async (name) => {
    const there = JSON.parse(
      JSON.stringify({ ...owner("payments"), account: TEAM_ACCOUNT }).replaceAll(out.payments.name, "remote"),
    );
    const role = await teamRole(name);
    expect(await role.denied(Object.values(awsCalls(there)[name]).flat())).toEqual([]);
    expect(await role.allowed(awsCalls({ ...owner("search"), account: TEAM_ACCOUNT })[name].writes)).toEqual([]);
  });

  test("the platform's deploy does not wait for the controllers", () => {
    const waits = state.filter((it) => it.type === "kubernetes_deployment_v1" && it.address.includes("remote-addons"));
    expect(waits.map((it) => it.values.wait_for_rollout)).toEqual([false, false, false]);
  });

  test("the cloud controller's pod waits for the team's VPC, and has the controller restarted when it is replaced", async () => {
    const pod = await podOf("remote", "cloud-controller");
    const [file, port] = [join(sandbox.folder(), "cloud.conf"), await freePort()];
    const start = (container) => {
      const watch = { ...JSON.parse(container.command.at(-1)), file, listen: { port, host: "127.0.0.1" } };
      const volumeMounts = container.volumeMounts.filter((it) => it.name !== "config");
      const command = container.command.with(-1, JSON.stringify(watch));
      return runPod(sandbox, "remote", { ...pod, containers: [{ ...container, command, volumeMounts }] });
    };
    const ec2 = sandbox.client(EC2Client, { account: TEAM_ACCOUNT, region: REGION });
    async function deployNodes() {
      const VpcId = (await ec2.send(new CreateVpcCommand({ CidrBlock: "10.1.0.0/16" }))).Vpc!.VpcId;
      const Tags = Object.entries(clusterTags("remote")).map(([Key, Value]) => ({ Key, Value }));
      const group = { VpcId, GroupName: "nodes", Description: "nodes" };
      const create = new CreateSecurityGroupCommand({
        ...group,
        TagSpecifications: [{ ResourceType: "security-group", Tags }],
      });
      const { GroupId } = await ec2.send(create);
      return { VpcId, remove: () => ec2.send(new DeleteSecurityGroupCommand({ GroupId })) };
    }

    const waiting = await start(pod.initContainers[0]);
    await until("the first look", () => waiting.log.includes("waiting for the stack"), 60);
    const first = await deployNodes();
    expect(await waiting.exit).toBe(0);
    const role = (await teamRole("cloud-controller")).arn;
    expect(readFileSync(file, "utf8")).toContain(`VPC = ${first.VpcId}\nRoleARN = ${role}\n`);

    const probe = async (vpcId?: string) => {
      const following = await start(pod.containers[1]);
      await until("a look", () => following.log.includes(`the nodes are in ${vpcId}`), 60);
      return fetch(`http://127.0.0.1:${port}/`).finally(following.stop);
    };
    expect((await probe(first.VpcId)).status).toBe(200);
    await first.remove();
    const second = await deployNodes();
    expect((await probe(second.VpcId).finally(second.remove)).status).toBe(503);
    expect(readFileSync(file, "utf8")).toContain(`VPC = ${second.VpcId}\n`);
  });
});

describe("on a real API server, which the deployed keeper fills", () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const dns = new CoreDnsServers(sandbox);
  let virtual: Awaited<ReturnType<typeof startVirtualApi>>;
  let provider: Server;
  let providerUrl: string;

  /** A sign-in provider on loopback, and the deployed flags with its URL and certificate. */
  async function startProvider() {
    const folder = sandbox.folder();
    const subject = ["-subj", "/CN=provider", "-addext", "subjectAltName=IP:127.0.0.1"];
    await run(
      ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", ...subject],
      { cwd: folder },
    );
    const [key, cert] = ["key", "cert"].map((file) => readFileSync(join(folder, file)));
    const port = await freePort();
    providerUrl = `https://127.0.0.1:${port}`;
    const document = {
      issuer: providerUrl,
      jwks_uri: `${providerUrl}/keys`,
      keys: [publicKey.export({ format: "jwk" })],
    };
    provider = createServer({ key, cert }, (_, response) => response.end(JSON.stringify(document)));
    await once(provider.listen(port, "127.0.0.1"), "listening");
    const { command } = (await podOf(out.payments.name, "api-server")).containers[0];
    const flags = command.filter((it) => it.startsWith("--oidc-")).map((it) => it.replace(PROVIDER, providerUrl));
    return [...flags, `--oidc-ca-file=${join(folder, "cert")}`];
  }

  beforeAll(async () => {
    virtual = await startVirtualApi(sandbox, await startProvider());
    const { name } = out.payments;
    const { packed, settings } = await keeperFiles("payments");
    const local = JSON.stringify({ ...settings, admin: { ...settings.admin, server: virtual.server } });
    const secrets = {
      settings: { objects: packed, "settings.json": local },
      admin: await virtual.credentials("system:masters"),
    };
    const pod = await podOf(name, "keeper");
    for (const [volume, stringData] of Object.entries(secrets)) {
      const secret = {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: `local-${volume}`, namespace: name },
        stringData,
      };
      await sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(secret) });
      pod.volumes.find((it) => it.name === volume).secret = { secretName: secret.metadata.name };
    }
    const keeper = await runPod(sandbox, name, pod);
    await until("the keeper", async () => (await keeper.readiness()) === true, 120)
      .catch(() => Promise.reject(new Error(keeper.log)))
      .finally(keeper.stop);
  });
  afterAll(() => Promise.all([dns.stop(), virtual?.stop(), provider?.close()]));

  const tokenFor = async (account: string) =>
    (await virtual.api.create<any>(`/api/v1/namespaces/kube-system/serviceaccounts/${account}/token`, { spec: {} }))
      .status.token;
  const may = async (token: string, resourceAttributes: object) =>
    (
      await virtual
        .as(token)
        .create<any>("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", { spec: { resourceAttributes } })
    ).status.allowed;

  test.each(Object.keys(API_CALLS))("%s may make the calls in its source, and cannot take over", async (account) => {
    const token = await tokenFor(account);
    const answered = async (answer: boolean, lines: string[]) => {
      const reviews = lines.flatMap(accessReviews);
      const answers = await Promise.all(reviews.map((review) => may(token, review)));
      return reviews.filter((_, index) => answers[index] === answer);
    };
    expect(await answered(false, API_CALLS[account])).toEqual([]);
    const takeover = [
      "get,list secrets kube-system",
      "create serviceaccounts/token kube-system",
      "create pods kube-system",
      "update leases.coordination.k8s.io kube-system kube-scheduler",
      "update configmaps kube-system coredns",
      ...(account === "ebs-csi-node" ? ["patch,update nodes"] : []),
    ];
    expect(await answered(true, takeover)).toEqual([]);
  });

  test("a claim that names no class gets the one default: encrypted gp3", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const claim = await virtual.api.create<any>("/api/v1/namespaces/shop/persistentvolumeclaims", {
      metadata: { name: "data" },
      spec,
    });
    expect(claim.spec.storageClassName).toBe("gp3");
    const classes = await virtual.api.list<any>("/apis/storage.k8s.io/v1/storageclasses");
    expect(classes.map((it) => [it.provisioner, it.parameters])).toEqual([
      ["ebs.csi.aws.com", { type: "gp3", encrypted: "true" }],
    ]);
  });

  test("the published keys verify its tokens", async () => {
    const [token, other] = await Promise.all(["coredns", "autoscaler"].map(tokenFor));
    expect(await isSignedBy(sandbox, out.payments.issuer, token)).toBe(true);
    expect(
      await isSignedBy(sandbox, out.payments.issuer, token.split(".").with(1, other.split(".")[1]).join(".")),
    ).toBe(false);
  });

  describe("people", () => {
    function idToken(claims: object) {
      const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
      const usual = {
        iss: providerUrl,
        aud: "kubectl",
        sub: "ada",
        tenant: "a,b=c",
        exp: Math.floor(Date.now() / 1000) + 600,
      };
      const content = `${encode({ alg: "RS256" })}.${encode({ ...usual, ...claims })}`;
      return `${content}.${sign("sha256", Buffer.from(content), privateKey).toString("base64url")}`;
    }
    const readsSecrets = (groups: string[]) =>
      Promise.all(
        ["shop", "kube-system"].map((namespace) =>
          may(idToken({ groups }), { verb: "get", resource: "secrets", namespace }),
        ),
      );
    // The API server fetches the provider's keys in the background.
    beforeAll(() => until("sign-in", () => readsSecrets([]).catch(() => false), 120));

    test("get what their groups are bound to, and cannot claim a group of the cluster's own", async () => {
      expect(await readsSecrets(["admins"])).toEqual([true, true]);
      expect(await readsSecrets([GROUP])).toEqual([true, false]);
      expect(await readsSecrets(["system:masters"])).toEqual([false, false]);
    });

    test.each([{ aud: "other" }, { tenant: "a" }])("are refused with %j", async (claims) => {
      await expect(may(idToken(claims), {})).rejects.toMatchObject({ status: 401 });
    });
  });

  describe("CoreDNS", () => {
    const EXTERNAL = ["203.0.113.7", "2001:db8::7"];
    const SERVICES = "/api/v1/namespaces/shop/services";
    let clusterIp: string;

    async function coreDnsOf(cluster: string, domain: string) {
      const { objects } = await keeperFiles(cluster);
      const { Corefile } = objects.find((it) => it.kind === "ConfigMap" && it.metadata.name === "coredns").data;
      return dns.cluster(Corefile, domain, { ...virtual, token: await tokenFor("coredns") });
    }

    beforeAll(async () => {
      await Promise.all([
        dns.resolver(ports.upstream, "world.test", "192.0.2.1"),
        dns.resolver(ports.stub, "corp.test", "192.0.2.2"),
      ]);
      const service = (name: string, spec: object) =>
        virtual.api.create<any>(SERVICES, { metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
      clusterIp = (await service("web", { externalIPs: EXTERNAL })).spec.clusterIP;
      await service("balanced", { type: "LoadBalancer" });
      await virtual.api.merge(`${SERVICES}/balanced/status`, {
        status: { loadBalancer: { ingress: [{ hostname: "a1.world.test" }] } },
      });
    });

    test("answers for a Service, a stub zone, the upstream and external addresses", async () => {
      const resolver = await coreDnsOf("payments", "payments.local");
      expect(await resolver.resolve4("web.shop.svc.payments.local")).toEqual([clusterIp]);
      expect(await resolver.resolve4("db.corp.test")).toEqual(["192.0.2.2"]);
      expect(await resolver.resolve4("www.world.test")).toEqual(["192.0.2.1"]);
      expect(
        [await resolver.resolve4("web.shop.k8s.corp.test"), await resolver.resolve6("web.shop.k8s.corp.test")].flat(),
      ).toEqual(EXTERNAL);
      // An AWS load balancer has a name, not an address.
      expect(await resolver.resolve4("balanced.shop.k8s.corp.test")).toEqual(["192.0.2.1"]);
      expect((await virtual.api.get<any>(`${SERVICES}/web`)).spec.externalIPs).toEqual(EXTERNAL);
    });

    test("knows no external name without the switch", async () => {
      const resolver = await coreDnsOf("search", "cluster.local");
      expect(await resolver.resolve4("web.shop.svc.cluster.local")).toEqual([clusterIp]);
      // The upstream, which the question reaches, serves no such zone.
      await expect(resolver.resolve4("web.shop.k8s.corp.test")).rejects.toMatchObject({ code: "EREFUSED" });
      await expect(resolver.resolve6("web.shop.k8s.corp.test")).rejects.toMatchObject({ code: "EREFUSED" });
    });
  });
});
