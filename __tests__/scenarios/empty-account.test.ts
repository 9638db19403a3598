import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EksHost, type EksHostProps, type HostNodeOptions, S3State } from "cdktf-virtual-clusters";
import { DEFAULT_HOST_VERSION, LOAD_BALANCER_CONTROLLER_CHART } from "../../lib/contracts/versions";
import { definitionOf } from "../support/custom-resources";
import { writeFiles } from "../support/folders";
import { deployedRole } from "../support/iam";
import { ROOT, useSandbox } from "../support/sandbox";

// OpenTofu, so that it too deploys every kind of stack. The other files use Terraform.
const sandbox = useSandbox("--tofu");

const STACKS = ["host", "host-services", "quickstart"];
let env, log, leftOver;

/** Stands in for the controller's chart: its CRD, and a record of the values that it was given. */
function controllerChart() {
  return writeFiles(sandbox.folder(), {
    "Chart.yaml": { apiVersion: "v2", name: "controller", version: LOAD_BALANCER_CONTROLLER_CHART.version },
    "crds/binding.yaml": definitionOf("elbv2.k8s.aws/v1beta1", "TargetGroupBinding"),
    "templates/values.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata: {json: {{ toJson .Values | quote }} }",
  });
}

const cdktf = (...args) => sandbox.run(["npx", "cdktf", ...args, "--auto-approve", "--no-color"], { cwd: ROOT, env });
const onHost = async (...args) => JSON.parse(await sandbox.run(["kubectl", "get", "--output=json", ...args], { env }));

/** The stack `host` from other code, on the same state. */
const hostStack = (props: Partial<EksHostProps> = {}) =>
  sandbox.stack((stack) => {
    new S3State(stack, { bucket: "state" });
    new EksHost(stack, "host", { clusterName: "new-host", certManager: true, ...props });
  }, "host");

/** Makes the calls of a destroy itself, since the provider would wait half a minute. */
async function destroyAnEarlierHost() {
  const group = "--log-group-name=/aws/eks/new-host/cluster";
  await sandbox.aws("logs", "create-log-group", group);
  await sandbox.aws(
    "eks",
    "create-cluster",
    "--name=new-host",
    "--role-arn=any",
    `--resources-vpc-config=subnetIds=${sandbox.host.privateSubnetIds[0]}`,
    `--logging=${JSON.stringify({ clusterLogging: [{ types: ["audit"], enabled: true }] })}`,
  );
  await sandbox.aws("eks", "delete-cluster", "--name=new-host");
  await sandbox.aws("logs", "delete-log-group", group);
}

/** Ctrl-C while EKS makes the cluster leaves it in the state, tainted. */
async function interruptADeploy() {
  const stack = hostStack();
  const { resource } = JSON.parse(readFileSync(join(stack.folder, "cdk.tf.json"), "utf8"));
  const cluster = `aws_eks_cluster.${Object.keys(resource.aws_eks_cluster)[0]}`;
  await stack.apply(`-target=${cluster}`);
  await stack.terraform("taint", cluster);
}

beforeAll(async () => {
  env = {
    CREATE_HOST: "true",
    // A new EKS cluster starts bare, so the quickstart's checks pass only if the host's stacks did their work.
    HOST_CLUSTER: "new-host",
    CERT_MANAGER: "true",
    STATE_BUCKET: "state",
    LOAD_BALANCER_CONTROLLER_CHART: controllerChart(),
    CDKTF_OUTPUT: sandbox.folder(),
    KUBECONFIG: join(sandbox.folder(), "kubeconfig"),
    CI: "true",
  };
  await destroyAnEarlierHost();
  leftOver = (await sandbox.aws("logs", "describe-log-groups")).logGroups;
  await interruptADeploy();
  log = await cdktf("deploy", "*");
  await sandbox.run(["aws", "eks", "update-kubeconfig", "--name=new-host"], { env });
});

test("one command deploys the host, its services and a cluster, in that order", async () => {
  const applied = [...log.matchAll(/^(\S+) +Apply complete!/gm)].map(([, stack]) => stack);
  expect(applied.filter((stack) => STACKS.includes(stack))).toEqual(STACKS);
  expect(log).toContain("OpenTofu");
  const { items } = await onHost("deployments", "--all-namespaces");
  expect(items.map(({ metadata }) => metadata.name)).toContain("api-server");
});

test("it replaces the cluster that an interrupted deploy left, and adopts the log group that EKS made again", async () => {
  expect(log).toMatch(/aws_eks_cluster\.\S+ .*is tainted/);
  expect(leftOver.map((it) => [it.logGroupName, it.retentionInDays])).toEqual([
    ["/aws/eks/new-host/cluster", undefined],
  ]);
  expect((await sandbox.aws("logs", "describe-log-groups")).logGroups).toContainEqual(
    expect.objectContaining({ logGroupName: leftOver[0].logGroupName, retentionInDays: 90 }),
  );
});

test("the host has its add-ons, and encrypted volumes that outlive their claims", async () => {
  const { addons } = await sandbox.aws("eks", "list-addons", "--cluster-name=new-host");
  expect(addons.sort().join()).toBe(
    "aws-ebs-csi-driver,cert-manager,coredns,eks-pod-identity-agent,kube-proxy,vpc-cni",
  );
  expect(await onHost("storageclass/gp3")).toMatchObject({
    parameters: { encrypted: "true" },
    reclaimPolicy: "Retain",
  });
});

test("the controller is told where it is, and runs under the service account that has its role", async () => {
  const values = JSON.parse((await onHost("configmap/values", "--namespace=kube-system")).data.json);
  const { cluster } = await sandbox.aws("eks", "describe-cluster", "--name=new-host");
  expect(values).toMatchObject({
    clusterName: "new-host",
    region: "us-east-1",
    vpcId: cluster.resourcesVpcConfig.vpcId,
  });
  const account = ["--namespace=kube-system", `--service-account=${values.serviceAccount.name}`];
  const found = await sandbox.aws("eks", "list-pod-identity-associations", "--cluster-name=new-host", ...account);
  expect(found.associations).toHaveLength(1);
});

test("the audit collector's role may write to the group that it is told, and to no other", async () => {
  const { spec } = (await onHost("daemonset/audit-collector", "--namespace=kube-system")).spec.template;
  const [, name] = /log_group_name=(\S+)/.exec(spec.containers[0].command.join(" "))!;
  const { logGroups } = await sandbox.aws("logs", "describe-log-groups", `--log-group-name-prefix=${name}`);
  expect(logGroups).toMatchObject([{ logGroupName: name }]);
  const cluster = "--cluster-name=new-host";
  const { associations } = await sandbox.aws(
    "eks",
    "list-pod-identity-associations",
    cluster,
    `--service-account=${spec.serviceAccountName}`,
  );
  const { association } = await sandbox.aws(
    "eks",
    "describe-pod-identity-association",
    cluster,
    `--association-id=${associations[0].associationId}`,
  );
  const role = await deployedRole(sandbox, association.roleArn);
  const put = (group) =>
    role.may({
      action: "logs:PutLogEvents",
      resource: `arn:aws:logs:us-east-1:123456789012:log-group:${group}:log-stream:cluster/a`,
    });
  expect([await put(name), await put("/aws/eks/new-host/cluster")]).toEqual([true, false]);
});

test.each([...STACKS, "backups"])("a second plan of %s is empty", async (stack) => {
  const cwd = join(env.CDKTF_OUTPUT, "stacks", stack);
  expect(await sandbox.run(["tofu", "plan"], { cwd })).toContain("No changes.");
});

describe("a later plan of the host", () => {
  const plan = (props: Partial<EksHostProps>) => hostStack(props).plan();
  const words = (error: Error) => error.message.replace(/\s+/g, " ");

  test("rolls another instance type out in place", async () => {
    const changes = await plan({ nodes: { instanceTypes: ["m6i.xlarge"] } });
    expect(changes.map(({ address, action }) => `${action} ${address.split(".")[0]}`).sort()).toEqual([
      "update aws_eks_node_group",
      "update aws_launch_template",
    ]);
  });

  test("stops before it would end all the nodes at once, until there are spare ones", async () => {
    const nodes = { architecture: "arm64", instanceTypes: ["m7g.large", "m6g.large"] } as HostNodeOptions;
    const message = await plan({ nodes: { ...nodes, spare: true } }).catch(words);
    expect(message).toContain("for this change of architecture, EKS must end all the nodes");
    expect(message).toContain("for this change of instanceTypes");

    const group = ["--cluster-name=new-host", "--nodegroup-name=spare-1", "--subnets=any", "--node-role=any"];
    await sandbox.aws("eks", "create-nodegroup", ...group);
    expect(await plan({ nodes: { ...nodes, spare: true } })).toContainEqual(
      expect.objectContaining({ address: expect.stringContaining("nodes_group"), action: "delete,create" }),
    );
  });

  test("stops if the API is restricted and the code names no list", async () => {
    const allow = (cidr: string) =>
      sandbox.aws(
        "eks",
        "update-cluster-config",
        "--name=new-host",
        `--resources-vpc-config=endpointPublicAccess=true,publicAccessCidrs=${cidr}`,
      );
    await allow("192.0.2.0/24");
    const message = await plan({}).catch(words);
    await allow("0.0.0.0/0");
    expect(message).toContain("this deploy would open it to any address");
  });

  test("stops, with the line to write, if the code names no version and the host runs another than the default", async () => {
    const { cluster } = await sandbox.aws("eks", "describe-cluster", "--name=new-host");
    expect(cluster.version).toBe(DEFAULT_HOST_VERSION);
    await sandbox.aws("eks", "update-cluster-version", "--name=new-host", "--kubernetes-version=1.34");
    expect(await plan({}).catch(words)).toContain('To stay, write kubernetesVersion: "1.34".');
  });
});
