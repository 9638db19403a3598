/** Pools, tiers and own machines, as real Terraform deploys them to the emulator. */
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  AutoScalingClient,
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
} from "@aws-sdk/client-auto-scaling";
import { DescribeInstancesCommand, EC2Client, paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import { PutSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { TerraformOutput, type TerraformStack, TerraformVariable } from "cdktf";
import { AddressPool, HostCluster, Network, SecurityGroup, VirtualCluster } from "cdktf-virtual-clusters";
import { parse } from "yaml";
import { architectureOf, instanceSize } from "../../lib/core/instance-types";
import { Flows, type Place, internet } from "../support/flows";
import { type Deployment, toolPath, useSandbox } from "../support/sandbox";

const sandbox = useSandbox();

const ODD = `echo \${HOME} $\${x} %{y} {{ z }} "double" 'single' back\\slash <é😀> &\n\tsecond line $`;
const VALUE = 'a "real" value\n\\';
const ANYWHERE = "0.0.0.0/0";

const build =
  ({ fixedSize = 1, minSize = 1, maxSize = 10, includeToken = false } = {}) =>
  (stack: TerraformStack) => {
    const variable = (name: string, type: string, value: unknown) =>
      new TerraformVariable(stack, name, { type, default: value });
    const token = variable("text", "string", VALUE).stringValue;
    const network = new Network(stack, "net");
    network.addTier("dmz", {
      slot: 1,
      egress: "internet",
      acl: {
        inbound: [
          { action: "deny", cidr: "198.51.100.64/26", protocol: "all" },
          { action: "allow", cidr: ANYWHERE, protocol: "tcp", port: 443 },
        ],
        outbound: [{ action: "deny", cidr: network.cidr, protocol: "all" }],
      },
    });
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const cluster = new VirtualCluster(stack, "c", { host, network, endpoint: { internal: true } });

    cluster.addNodePool("inner", {
      instanceTypes: ["t3.large", "m5.xlarge"],
      minSize,
      maxSize,
      diskGiB: variable("disk", "number", 60).numberValue,
      labels: { team: variable("team", "string", "search").stringValue },
      preJoinCommands: [ODD, `${ODD}${token}${ODD}`],
      postJoinCommands: variable("commands", "list(string)", ["one", "two"]).listValue,
      kubelet: { maxPods: variable("pods", "number", 30).numberValue },
      cloudConfig: { runcmd: [ODD, ["echo", token]], write_files: [{ path: "/odd", content: ODD }] },
      tags: { odd: "${HOME} %{y}" },
    });
    const web = new SecurityGroup(stack, "web", { network, description: "Web" });
    web.allowFrom("web", { cidr: ANYWHERE }, { protocol: "tcp", port: 80, toPort: 443 });
    cluster.addNodePool("gateway", {
      instanceTypes: ["t4g.small"],
      minSize: fixedSize,
      subnetTier: "dmz",
      securityGroups: [web],
      launchTemplate: { blockDeviceMappings: [{ deviceName: "/dev/sdb", ebs: { volumeSize: 9 } }] },
    });

    const rack = new AddressPool(stack, "rack", { cidr: "192.168.10.0/24", gateway: "192.168.10.1" });
    const machine = cluster
      .addMachineClass("edge", {
        devices: [{ name: "ens192", addressPools: [rack] }, { name: "ens224" }],
        preJoinCommands: [ODD],
        includeToken,
      })
      .addMachine("edge-1", { addresses: { ens224: [`${variable("ipam", "string", "172.16.0.9").stringValue}/24`] } });
    const { userData, metaData, networkConfig, guestinfo } = machine;
    const value = { name: cluster.clusterName, userData, metaData, networkConfig, guestinfo };
    new TerraformOutput(stack, "out", { value, sensitive: true });
  };

let deployment: Deployment;
let flows: Flows;
let out;

beforeAll(async () => {
  deployment = await sandbox.stack(build()).apply();
  flows = new Flows(await deployment.state());
  ({ out } = await deployment.outputs());
});

const unzip = (base64: string) => gunzipSync(Buffer.from(base64, "base64")).toString();
const fileIn = (config, name: string) => config.write_files.find(({ path }) => path.endsWith(name))?.content;

test("users' text reaches the user data byte for byte, beside variables of every type", () => {
  const template = flows.one("aws_launch_template", "inner");
  const config = parse(unzip(template.user_data));
  expect(JSON.parse(fileIn(config, "/node.json"))).toMatchObject({
    preJoinCommands: [ODD, ODD + VALUE + ODD],
    postJoinCommands: ["one", "two"],
    labels: { team: "search" },
    kubelet: { maxPods: 30 },
  });
  expect(config.runcmd.slice(0, 2)).toEqual([ODD, ["echo", VALUE]]);
  expect(fileIn(config, "/odd")).toBe(ODD);
  expect(template.tags.odd).toBe("${HOME} %{y}");
  expect(flows.one("aws_autoscaling_group", "4cpu").tag).toContainEqual(
    expect.objectContaining({ key: expect.stringMatching(/ephemeral-storage$/), value: "48Gi" }),
  );
});

test("a disk of the user's leaves the root disk, and both are encrypted", () => {
  const disks = flows.one("aws_launch_template", "gateway").block_device_mappings;
  expect(
    disks.map(({ device_name, ebs: [ebs] }) => `${device_name} ${ebs.volume_size} ${ebs.encrypted}`).sort(),
  ).toEqual(["/dev/sda1 50 true", "/dev/sdb 9 true"]);
});

test.each([
  [2, 1, 110, { cpu: "70m", memory: "256Mi" }, "100Mi"],
  [2, 8, 110, { cpu: "70m", memory: "1465Mi" }, "163Mi"],
  [2, 8, 30, { cpu: "70m", memory: "585Mi" }, "163Mi"],
  [64, 256, 110, { cpu: "230m", memory: "1465Mi" }, "1024Mi"],
])(
  "a node with %d CPUs, %d GiB and %d pods keeps back %j",
  async (cpus, gibibytes, maxPods, kubeReserved, eviction) => {
    const program = fileIn(parse(unzip(flows.one("aws_launch_template", "inner").user_data)), "/reserve.jq");
    const machine = ["--argjson", "cpus", `${cpus}`, "--argjson", "kibibytes", `${gibibytes * 2 ** 20}`];
    const input = JSON.stringify({ kubelet: { maxPods } });
    expect(JSON.parse(await sandbox.run([await toolPath("jq"), ...machine, program], { input }))).toMatchObject({
      kubeReserved,
      evictionHard: { "memory.available": eviction },
    });
  },
);

test("what instance types' names tell agrees with EC2's catalogue", async () => {
  const wrong: unknown[] = [];
  let sized = 0;
  for await (const { InstanceTypes } of paginateDescribeInstanceTypes({ client: sandbox.client(EC2Client) }, {})) {
    for (const { InstanceType: type, VCpuInfo, MemoryInfo, ProcessorInfo } of InstanceTypes!) {
      const size = instanceSize(type!);
      const cpu = architectureOf(type!) === "arm64" ? "arm64" : "x86_64";
      if (size) sized++;
      if (size && (size.cpus !== VCpuInfo!.DefaultVCpus || size.memoryGiB * 1024 !== MemoryInfo!.SizeInMiB))
        wrong.push(type);
      if (!type!.startsWith("mac") && !ProcessorInfo!.SupportedArchitectures!.includes(cpu)) wrong.push([type, cpu]);
    }
  }
  expect(wrong).toEqual([]);
  expect(sized).toBeGreaterThan(400);
});

describe("flows", () => {
  // As if a VPN or a transit gateway joined the machines' network to the VPC.
  const onPremises = (address: string): Place => ({ address, vpcId: flows.one("aws_vpc").id });
  const places: Record<string, () => Place> = {
    private: () => flows.node("4cpu"),
    dmz: () => flows.node("gateway"),
    "dmz in another zone": () => flows.node("gateway", 1),
    "a database": () => flows.inSubnet(flows.node("4cpu").subnetId!),
    PrivateLink: () => flows.interfaceEndpoint("link"),
    "the internet": () => internet(),
    "a blocked range": () => internet("198.51.100.70"),
    "a machine": () => onPremises("192.168.10.2"),
    "the machines' neighbour": () => onPremises("192.168.11.2"),
  };

  test.each<[string, string, "tcp" | "udp", number, boolean]>([
    ["private", "dmz", "udp", 8472, true],
    ["dmz", "private", "udp", 8472, true],
    ["private", "dmz", "tcp", 10250, true],
    ["dmz", "private", "tcp", 10250, true],
    ["dmz", "dmz in another zone", "udp", 8472, true],
    ["dmz", "private", "tcp", 22, false],
    ["private", "a database", "tcp", 5432, true],
    ["dmz", "a database", "tcp", 5432, false],
    ["the internet", "dmz", "tcp", 443, true],
    ["the internet", "dmz", "tcp", 80, false],
    ["the internet", "dmz", "tcp", 10250, false],
    ["the internet", "dmz", "udp", 8472, false],
    ["a blocked range", "dmz", "tcp", 443, false],
    ["the internet", "private", "tcp", 443, false],
    ["dmz", "the internet", "tcp", 443, true],
    ["private", "the internet", "tcp", 443, true],
    ["private", "PrivateLink", "tcp", 443, true],
    ["dmz", "PrivateLink", "tcp", 443, true],
    ["dmz", "PrivateLink", "tcp", 8132, true],
    ["a database", "PrivateLink", "tcp", 443, false],
    ["a machine", "PrivateLink", "tcp", 443, true],
    ["a machine", "PrivateLink", "tcp", 8132, true],
    ["a machine", "private", "udp", 8472, true],
    ["private", "a machine", "udp", 8472, true],
    ["a machine", "dmz", "udp", 8472, true],
    ["dmz", "a machine", "udp", 8472, true],
    ["a machine", "private", "tcp", 10250, true],
    ["a machine", "private", "tcp", 22, false],
    ["the machines' neighbour", "private", "udp", 8472, false],
    ["the machines' neighbour", "PrivateLink", "tcp", 443, false],
  ])("%s to %s on %s %d: %s", (from, to, protocol, port, passes) => {
    expect(flows.passes(places[from](), places[to](), protocol, port)).toBe(passes);
  });
});

test("a group's instance has its pool's type", async () => {
  const Filters = [{ Name: "tag:virtual-clusters/pool", Values: ["gateway"] }];
  const found = await sandbox.client(EC2Client).send(new DescribeInstancesCommand({ Filters }));
  expect(found.Reservations!.flatMap((it) => it.Instances!)).toMatchObject([{ InstanceType: "t4g.small" }]);
  const { AutoScalingGroups } = await sandbox.client(AutoScalingClient).send(new DescribeAutoScalingGroupsCommand());
  const group = AutoScalingGroups!.find((it) => it.AutoScalingGroupName!.includes("gateway"));
  expect(group!.Instances).toMatchObject([{ InstanceType: "t4g.small" }]);
});

test("the plan stays empty when the autoscaler moves a group", async () => {
  const { name } = flows.one("aws_autoscaling_group", "4cpu");
  await sandbox
    .client(AutoScalingClient)
    .send(new SetDesiredCapacityCommand({ AutoScalingGroupName: name, DesiredCapacity: 5 }));
  expect(await deployment.plan()).toEqual([]);
});

test("user data that a variable makes too large stops the plan, with its size", async () => {
  const noise = Array.from({ length: 600 }, () => crypto.randomUUID()).join("");
  await expect(deployment.plan("-refresh=false", `-var=text=${noise}`)).rejects.toThrow(
    /pool-inner: the user data is\s+\d{5}\s+bytes/,
  );
});

test("a machine's files are ready for NoCloud and for vSphere, with an address from a variable", () => {
  const network = JSON.parse(out.networkConfig);
  expect(network.ethernets).toMatchObject({
    ens192: { addresses: ["192.168.10.2/24"] },
    ens224: { addresses: ["172.16.0.9/24"] },
  });
  expect(JSON.parse(atob(out.guestinfo["guestinfo.metadata"]))).toEqual({ ...JSON.parse(out.metaData), network });
  expect(unzip(out.guestinfo["guestinfo.userdata"])).toBe(out.userData);
  expect(fileIn(parse(out.userData), "/credential.json")).toBeUndefined();
});

describe("a machine's token", () => {
  const joinCommand = (...args: string[]) => sandbox.cli(["join-command", out.name, ...args]);
  // No keeper runs here, so the test publishes in its place.
  const publish = async (expiresAt: string) => {
    const value = JSON.stringify({ version: 1, caCertificate: "PEM\n", token: "abcdef.0123456789abcdef", expiresAt });
    const SecretId = flows.one("aws_secretsmanager_secret", "join").arn;
    await sandbox.client(SecretsManagerClient).send(new PutSecretValueCommand({ SecretId, SecretString: value }));
    return value;
  };

  test("is not handed out once it has expired", async () => {
    await publish("2020-01-01T00:00:00Z");
    await expect(joinCommand("--class=edge")).rejects.toThrow("has no current join token");
  });

  test("goes into seed files that only their owner can read, which are otherwise the stack's", async () => {
    const credential = await publish("2999-01-01T00:00:00Z");
    const folder = join(sandbox.folder(), "seed");
    await joinCommand("--class=edge", "--machine=edge-1", `--seed=${folder}`);
    const read = (name: string) => parse(readFileSync(join(folder, name), "utf8"));
    const config = read("user-data");
    expect(config.write_files.pop()).toMatchObject({ content: credential, permissions: "0600" });
    expect([config, read("meta-data"), read("network-config")]).toEqual(
      [out.userData, out.metaData, out.networkConfig].map((it) => parse(it)),
    );
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  });

  test("is refused for a class or a machine that the stack does not have", async () => {
    await expect(joinCommand("--class=egde")).rejects.toThrow('There is no machine class "egde"');
    await expect(joinCommand("--class=edge", "--machine=edge-2", `--seed=${sandbox.folder()}`)).rejects.toThrow(
      "It has: edge-1.",
    );
  });

  test("is in a stack that asks for it, where resizing a fixed pool changes only its group", async () => {
    const credential = await publish("2999-01-01T00:00:00Z");
    const changes = await deployment.synth(build({ fixedSize: 3, includeToken: true })).plan();
    expect(changes.filter(({ action }) => action !== "read")).toMatchObject([
      {
        address: expect.stringContaining("aws_autoscaling_group"),
        action: "update",
        attributes: { min_size: [1, 3], max_size: [1, 3] },
      },
    ]);
    const { planned_values: planned } = JSON.parse(await deployment.terraform("show", "-json", "saved.tfplan"));
    expect(fileIn(parse(planned.outputs.out.value.userData), "/credential.json")).toBe(credential);
  });
});

test("pools grow and shrink, also below where the autoscaler has put them", async () => {
  const client = sandbox.client(AutoScalingClient);
  const groups = await deployment.state("aws_autoscaling_group");
  const [fixed, scaling] = ["gateway", /inner_group_[0-9A-F]{8}$/].map(
    (part) => groups.find(({ address }) => address.match(part))!.values.name,
  );
  const sizeOf = async (name: string) => {
    const found = await client.send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] }));
    return found.AutoScalingGroups![0].Instances!.length;
  };
  const resize = (sizes: object) =>
    deployment.synth(build(sizes)).apply(...groups.map(({ address }) => `-target=${address}`));

  await client.send(new SetDesiredCapacityCommand({ AutoScalingGroupName: scaling, DesiredCapacity: 5 }));
  await resize({ fixedSize: 3, minSize: 2 });
  expect([await sizeOf(fixed), await sizeOf(scaling)]).toEqual([3, 5]);
  await resize({ fixedSize: 2, minSize: 1, maxSize: 6 });
  expect([await sizeOf(fixed), await sizeOf(scaling)]).toEqual([2, 3]);
});
