/** Own machines and a DMZ pool in one cluster, on real systemd, cloud-init, netplan, kubeadm and kubelets. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformOutput } from "cdktf";
import { AddressPool, HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { SERVICES_ADDRESS } from "../../programs/sandbox/boot/addresses";
import { run } from "../../programs/sandbox/processes";
import { TOOLBOX_IMAGE, type TestCluster, useBootedSandbox } from "../support/boot";
import { until } from "../support/sandbox";

const sandbox = useBootedSandbox();

const ODD = `\${HOME} %{y} {{ z }} "double" back\\slash é`;
const SITE = { gateway: "192.168.10.1/24", nameservers: ["192.168.10.53"] };
/** What the sandbox calls the two machines. cloud-init gives them their host names. */
const [SEEDED, RUNNING] = ["seeded", "running"];

let cluster: TestCluster;
let out: { name: string; vpcId: string; kubeconfig: string };
let instance: string;

const joinCommand = (...args: string[]) => sandbox.cli(["join-command", out.name, ...args]);
const pod = (name: string, nodeName: string) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels: { app: "probe" } },
  spec: { nodeName, containers: [{ name: "main", image: TOOLBOX_IMAGE }] },
});

beforeAll(async () => {
  const deployment = sandbox.stack((stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const network = new Network(stack, "net", { zones: 1 });
    network.addTier("dmz", { slot: 1, egress: "internet" });
    const cluster = new VirtualCluster(stack, "c", { host, network, ebsCsi: false, autoscaler: false });
    cluster.addNodePool("gateway", {
      instanceTypes: ["t3.large"],
      subnetTier: "dmz",
      nameservers: [SERVICES_ADDRESS],
      searchDomains: ["dmz.example.org"],
      taints: [{ key: "gateway", value: "yes", effect: "PreferNoSchedule" }],
      kubelet: { maxPods: 33 },
      preInstallCommands: ["echo first >>/root/order"],
      preJoinCommands: [`echo '${ODD}' >>/root/order`],
      postJoinCommands: ["echo third >>/root/order"],
    });

    const rack = new AddressPool(stack, "rack", {
      cidr: "192.168.10.0/24",
      gateway: "192.168.10.1",
      first: "192.168.10.101",
    });
    const device = {
      name: "ens5",
      addressPools: [rack, new AddressPool(stack, "rack6", { cidr: "fd00:10::/64" })],
      nameservers: SITE.nameservers,
      searchDomains: ["edge.example.org"],
      routes: [{ to: "172.30.0.0/16", via: "192.168.10.254", metric: 50 }],
      mtu: 1480,
    };
    cluster
      .addMachineClass("edge", {
        devices: [device],
        labels: { site: "rack" },
        preInstallCommands: ["echo once >>/root/runs; reboot"],
      })
      .addMachine("edge-7");
    cluster.addMachineClass("metal");
    const value = { name: cluster.clusterName, vpcId: network.vpcId, kubeconfig: cluster.kubeconfigCommand };
    new TerraformOutput(stack, "out", { value });
  });
  ({ out } = await (await deployment.apply()).outputs());
  cluster = await sandbox.cluster(out.kubeconfig);

  const folder = sandbox.folder();
  await joinCommand("--class=edge", "--machine=edge-7", `--seed=${folder}`);
  const [userData, metaData, networkConfig] = ["user-data", "meta-data", "network-config"].map((name) =>
    readFileSync(join(folder, name), "utf8"),
  );
  const site = { ...SITE, vpcId: out.vpcId };
  await sandbox.boot.startMachine({
    name: SEEDED,
    site,
    userData,
    metaData,
    networkConfig,
  });

  // This one gets only a network from cloud-init.
  const ens5 = {
    addresses: ["192.168.10.20/24"],
    routes: [{ to: "0.0.0.0/0", via: "192.168.10.1" }],
    nameservers: { addresses: SITE.nameservers },
  };
  await sandbox.boot.startMachine({
    name: RUNNING,
    site,
    userData: "#cloud-config\nfinal_message: running is up\n",
    metaData: JSON.stringify({ "instance-id": "running", "local-hostname": "Lab-1" }),
    networkConfig: JSON.stringify({ version: 2, ethernets: { ens5 } }),
  });
  [
    {
      metadata: { name: instance },
    },
  ] = await cluster.ready(1, "nodes", "--selector=virtual-clusters/pool=gateway");
});

test("a DMZ node joins under its instance id, with its pool's settings", async () => {
  const node = await cluster.get("node", instance);
  expect(node.spec.providerID).toMatch(new RegExp(`^aws:///us-east-1[a-z]/${instance}$`));
  expect(node.spec.taints).toContainEqual({ key: "gateway", value: "yes", effect: "PreferNoSchedule" });
  expect(node.metadata.labels["node.kubernetes.io/instance-type"]).toBe("t3.large");
  expect(node.status.capacity.pods).toBe("33");
  expect(node.status.addresses).toContainEqual({ type: "InternalIP", address: expect.stringMatching(/^10\.0\.200\./) });
  await sandbox.consoleShows(instance, /virtual-clusters: joined/);
  expect((await sandbox.on(instance, "cat /root/order")).trim()).toBe(`first\n${ODD}\nthird`);
  expect(await sandbox.on(instance, "resolvectl dns")).toContain(`Global: ${SERVICES_ADDRESS}`);
});

test("the kubelet's credential provider gets a login to ECR with the instance's role", async () => {
  const registry = "123456789012.dkr.ecr.us-east-1.amazonaws.com";
  const provider = "systemd-run --quiet --pipe /usr/local/lib/virtual-clusters/ecr-credentials";
  const answer = JSON.parse(await sandbox.on(instance, `echo '{"image":"${registry}/app:1"}' | ${provider}`));
  expect(answer).toMatchObject({
    kind: "CredentialProviderResponse",
    auth: { [registry]: { username: "AWS", password: expect.stringMatching(/./) } },
  });
});

test("a machine with no DHCP and no metadata service has its class's network, and joins", async () => {
  await sandbox.consoleShows(SEEDED, /virtual-clusters: joined/);
  const seen = await sandbox.on(SEEDED, "ip address show ens5; ip route; cat /run/systemd/resolve/resolv.conf");
  for (const line of [
    "mtu 1480",
    "inet 192.168.10.107/24",
    "inet6 fd00:10::7/64",
    "default via 192.168.10.1 dev ens5",
    "172.30.0.0/16 via 192.168.10.254 dev ens5 proto static metric 50",
    "nameserver 192.168.10.53",
    "search edge.example.org",
  ]) {
    expect(seen).toContain(line);
  }
  const [node] = await cluster.ready(1, "nodes", "--selector=virtual-clusters/machine-class=edge,site=rack");
  expect(node.metadata.name).toBe("edge-7");
  expect(node.status.addresses).toContainEqual({ type: "InternalIP", address: "192.168.10.107" });
  expect(node.spec).not.toHaveProperty("providerID");
  expect(JSON.stringify(node.spec)).not.toContain("uninitialized");
});

test("a command that reboots the machine runs once, and the join goes on after it", async () => {
  const console = await sandbox.consoleShows(SEEDED, /virtual-clusters: joined/);
  expect(console).toMatch(/reboot\.target.*virtual-clusters: joined/s);
  expect(console).not.toContain("cannot join");
  expect((await sandbox.on(SEEDED, "cat /root/runs")).trim()).toBe("once");
});

test("cloud-init's schema check accepts the user data of both kinds of node", async () => {
  for (const machine of [instance, SEEDED]) {
    const check =
      "zcat -f /var/lib/cloud/seed/nocloud/user-data >/tmp/user-data; cloud-init schema --config-file /tmp/user-data";
    expect(await sandbox.on(machine, check)).toMatch(/^Valid/m);
  }
});

test("a running machine joins by the printed command, keeps no token, and refuses to join twice", async () => {
  await sandbox.consoleShows(RUNNING, /running is up/);
  const input = await joinCommand("--class=metal");
  const shell = [...(await sandbox.boot.commandPrefix(RUNNING)), "sh"];
  expect(await run(shell, { input })).toContain("virtual-clusters: joined");
  const [node] = await cluster.ready(1, "nodes", "--selector=virtual-clusters/machine-class=metal");
  expect(node.metadata.name).toBe("lab-1");

  const token = "[a-z0-9]{6}\\.[a-z0-9]{16}\\b";
  const left = `grep -rEl '${token}' /etc/virtual-clusters /run/virtual-clusters /var/lib/virtual-clusters || true`;
  expect((await sandbox.on(RUNNING, left)).trim()).toBe("");
  await expect(run(shell, { input })).rejects.toThrow("this machine is a node already");
});

test("pods on a machine and in the DMZ reach each other, each with its node's search domain", async () => {
  await cluster.apply(pod("on-edge", "edge-7"), pod("in-dmz", instance));
  const [inDmz, onEdge] = await cluster.ready(2, "pods", "--selector=app=probe");
  const exec = (name: string, ...command: string[]) =>
    until(`${command[0]} in ${name}`, () => cluster.kubectl("exec", name, "--", ...command).catch(() => false));
  expect(await exec("on-edge", "curl", "-fsS", "--max-time", "5", `http://${inDmz.status.podIP}:8080`)).toContain(
    "in-dmz",
  );
  expect(await exec("in-dmz", "curl", "-fsS", "--max-time", "5", `http://${onEdge.status.podIP}:8080`)).toContain(
    "on-edge",
  );
  expect(await exec("on-edge", "cat", "/etc/resolv.conf")).toContain("edge.example.org");
  expect(await exec("in-dmz", "cat", "/etc/resolv.conf")).toContain("dmz.example.org");
});
