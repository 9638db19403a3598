/** One cluster's etcd fills up, grows, loses a member and shrinks. The tests are steps, in order. */
import { ControlPlane, HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { useBootedSandbox } from "../support/boot";
import { type Deployment, until } from "../support/sandbox";
import { CONFIG_MAPS, WITHOUT_CONTROLLERS, WatchedCluster } from "../support/watched";

const FULL = /database space exceeded/;

const sandbox = useBootedSandbox();
let deployment: Deployment;
let cluster: WatchedCluster;

const code =
  (storageGiB: number, highAvailability = false) =>
  (stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const controlPlane = ControlPlane.nested({ storageGiB });
    const made = new VirtualCluster(stack, "a", { host, ...WITHOUT_CONTROLLERS, controlPlane, highAvailability });
    cluster ??= new WatchedCluster(sandbox, made.clusterName);
  };
const write = () => cluster.tenant.post(CONFIG_MAPS, { metadata: { generateName: "small-" } });
const claims = async () => (await sandbox.get(`--namespace=${cluster.name}`, "persistentvolumeclaims")).items;
const members = (status: string) => [...status.matchAll(/^ok +(etcd-\d)/gm)].map(([, name]) => name);

beforeAll(async () => {
  while ((await sandbox.get("nodes")).items.length < 3) await sandbox.boot.addHostNode();
  deployment = await sandbox.stack(code(1)).apply();
  await cluster.signIn();
  await cluster.healthy();
});

test("history never keeps etcd full", async () => {
  await cluster.writeLarge(400, "history");
  expect(await cluster.healthy()).toMatch(/ok +etcd space +\d+ MiB of 256 MiB in use/);
  await write();
  expect(await cluster.onHost("logs", "deployment/keeper")).toMatch(/etcdSpace: compacted/);
});

test("live data does, which status says, and a restore cures", async () => {
  const backup = await cluster.backUp();
  expect(String(await cluster.writeLarge(400, "live data", FULL))).toMatch(FULL);
  await cluster.reports(/problem +etcd space .*full.*raise storageGiB/);

  await sandbox.cli(["restore", cluster.name, "--from", backup, "--yes"]);
  await cluster.healthy();
  await write();
});

test("so does more storage", async () => {
  expect(String(await cluster.writeLarge(400, "live data", FULL))).toMatch(FULL);
  await deployment.synth(code(2)).apply();
  expect(await cluster.healthy()).toMatch(/etcd space +2\d\d MiB of 512 MiB in use/);
  await write();
  expect((await claims())[0].spec.resources.requests.storage).toBe("2Gi");
  await cluster.tenant.kubectl("delete", "--raw", CONFIG_MAPS);
});

test("a deploy makes one member three, and a writer loses nothing", async () => {
  const writer = cluster.writer();
  await deployment.synth(code(2, true)).apply();
  const outcome = await writer.stop();
  console.log("one to three", outcome);

  expect(outcome.lost).toEqual([]);
  expect(outcome.written).toBeGreaterThan(20);
  expect(members(await cluster.healthy())).toEqual(["etcd-0", "etcd-1", "etcd-2"]);
  expect(await deployment.plan()).toEqual([]);
});

test("a member that loses its volume is replaced, with the API up", async () => {
  const [before] = await claims();
  const writer = cluster.writer();
  await cluster.loseVolume("etcd-0");
  await cluster.reports(/problem +etcd-0/);
  expect(members(await cluster.healthy())).toHaveLength(3);
  const outcome = await writer.stop();
  console.log("a lost member", outcome);

  expect(outcome.lost).toEqual([]);
  expect(outcome.longestGapMs).toBeLessThan(30_000);
  expect((await claims())[0].metadata.uid).not.toBe(before.metadata.uid);
});

test("a deploy makes three members one, and a writer loses nothing", async () => {
  const writer = cluster.writer();
  await deployment.synth(code(2)).apply();
  const outcome = await writer.stop();
  console.log("three to one", outcome);

  expect(outcome.lost).toEqual([]);
  expect(outcome.written).toBeGreaterThan(20);
  expect(members(await cluster.healthy())).toEqual(["etcd-0"]);
  await until("the other volumes to go", async () => (await claims()).length === 1);
  expect(await deployment.plan()).toEqual([]);
});
