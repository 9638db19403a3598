/** Twenty minutes of faults on a highly available cluster, under a steady writer. `SOAK_SEED` chooses them. */
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ControlPlane, HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { isReady, useBootedSandbox } from "../support/boot";
import { hostPods } from "../support/failover";
import { until } from "../support/sandbox";
import { steadily } from "../support/traffic";
import { WITHOUT_CONTROLLERS, WatchedCluster } from "../support/watched";

const SEED = process.env.SOAK_SEED ?? "1";
const MINUTE = 60_000;
const PODS = { etcd: 3, "api-server": 2, "controller-manager": 2, scheduler: 2, konnectivity: 2, keeper: 1 };

const sandbox = useBootedSandbox();
let cluster: WatchedCluster;

let draws = 0;
function pick<T>(items: T[]): T {
  return items[createHash("sha256").update(`${SEED} ${draws++}`).digest().readUInt32BE() % items.length];
}
const podOf = async (...programs: string[]) => pick<any>(await hostPods(sandbox, cluster.name, pick(programs)));

/** Each gives what it hit. */
const FAULTS: Record<string, () => Promise<string>> = {
  async "kill a pod"() {
    const { metadata, spec, status } = await podOf(...Object.keys(PODS));
    const container = status.containerStatuses[0].containerID.split("//")[1];
    await sandbox.on(spec.nodeName, `ctr -n k8s.io tasks kill -s SIGKILL ${container}`);
    await cluster.onHost("delete", "pod", metadata.name);
    return metadata.name;
  },
  async "cut the network"() {
    const { metadata, spec, status } = await podOf("etcd", "etcd", "api-server", "keeper");
    const rules = (action: string) =>
      sandbox.on(
        spec.nodeName,
        `for side in -s -d; do iptables -t raw ${action} PREROUTING $side ${status.podIP} -j DROP; done`,
      );
    await rules("-I");
    await sleep(75_000);
    await rules("-D");
    return metadata.name;
  },
  async "fill etcd with churn"() {
    return `${(await cluster.writeLarge(300, "history")).length} of 300 large writes failed`;
  },
  async "delete a volume"() {
    const member = (await podOf("etcd")).metadata.name;
    await cluster.loseVolume(member);
    return member;
  },
};

/** What the host says, with no word from the keeper. */
async function allPodsAreReady() {
  const { items } = await sandbox.get("pods", `--namespace=${cluster.name}`);
  const ready = items.filter(({ metadata, status }) => !metadata.deletionTimestamp && status.conditions?.some(isReady));
  const count = (name: string) =>
    ready.filter(({ metadata }) => metadata.labels["app.kubernetes.io/name"] === name).length;
  return Object.entries(PODS).every(([name, wanted]) => count(name) === wanted);
}

beforeAll(async () => {
  while ((await sandbox.get("nodes")).items.length < 3) await sandbox.boot.addHostNode();
  const deployment = sandbox.stack((stack) => {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
    const props = { highAvailability: true, controlPlane: ControlPlane.nested({ storageGiB: 1 }) };
    cluster = new WatchedCluster(
      sandbox,
      new VirtualCluster(stack, "soak", { host, ...WITHOUT_CONTROLLERS, ...props }).clusterName,
    );
  });
  await deployment.apply();
  await cluster.signIn();
  await cluster.healthy();
});

test(
  `seed ${SEED}: nobody steps in, no acknowledged write is lost, and status tells of each fault that lasts`,
  async () => {
    const writer = cluster.writer();
    const start = Date.now();
    const log: { fault: string; hit: string; seconds: number; reported: boolean }[] = [];
    // Each kind comes once, in any order. After that only one volume has gone.
    const first = Object.keys(FAULTS);
    const again = first.filter((fault) => fault !== "delete a volume");
    while (Date.now() - start < 20 * MINUTE) {
      const fault = first.length > 0 ? first.splice(first.indexOf(pick(first)), 1)[0] : pick(again);
      const began = Date.now();
      const watcher = steadily(5000, async () => (await cluster.status()).status);
      const hit = await FAULTS[fault]();
      // Churn is a load, and becomes a fault only if it is not over when it stops.
      const since = fault === "fill etcd with churn" ? Date.now() : began;
      await until("every pod to be ready", allPodsAreReady, 600);
      const seconds = Math.round((Date.now() - since) / 1000);
      log.push({ fault, hit, seconds, reported: (await watcher.stop()).results.includes(2) });
      await cluster.healthy();
      await sleep(10_000);
    }
    const outcome = await writer.stop();
    console.log(log.map((entry) => JSON.stringify(entry)).join("\n"), outcome);

    expect(first).toEqual([]);
    expect(outcome.lost).toEqual([]);
    expect(outcome.written).toBeGreaterThan(100);
    const lasting = log.filter(({ seconds }) => seconds > 60);
    expect(lasting).not.toEqual([]);
    expect(lasting.filter(({ reported }) => !reported)).toEqual([]);
  },
  40 * MINUTE,
);
