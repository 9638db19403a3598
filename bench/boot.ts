// The measures that need a booted sandbox (Linux, root, Go).
import { setTimeout as sleep } from "node:timers/promises";
import { AutoScalingClient, SetDesiredCapacityCommand } from "@aws-sdk/client-auto-scaling";
import { TerraformOutput } from "cdktf";
import { HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { BootedSandbox, isReady, type TestCluster } from "../__tests__/support/boot";
import { until } from "../__tests__/support/sandbox";
import { connectToApi } from "../programs/sandbox/boot/stand-ins/connection";
import type { KubeClient, KubeObject } from "../programs/sandbox/host/client";

const NODES = 3;
const IDLE_SECONDS = 60;

/** The real programs of a control plane, by what their command lines hold. */
const PROGRAMS = {
  etcd: "/usr/local/bin/etcd ",
  apiServer: "/usr/local/bin/kube-apiserver ",
  controllerManager: "/usr/local/bin/kube-controller-manager ",
  scheduler: "/usr/local/bin/kube-scheduler ",
  konnectivity: "/proxy-server ",
  keeper: " keep ",
};

/** A figure as the parts that add up to it. */
export type Shares = Record<string, number>;

export interface BootFigures {
  /**
   * From creation to Ready, of etcd's pod plus the API server's. A deploy makes the second once the first is Ready and
   * the load balancer exists; that wait, which is AWS's, is left out.
   */
  readonly apiReadySeconds: Shares;
  /** From the start of cloud-init's first stage to the node's Ready condition: the median of three nodes, in turn. */
  readonly nodeReadySeconds: Shares;
  /** The resident memory of the real programs, a minute after the deploy and before any node. */
  readonly idleMegabytes: Shares;
}

export async function measureBoot(): Promise<BootFigures> {
  const sandbox = new BootedSandbox();
  const watching = new AbortController();
  await sandbox.start("--from-source");
  try {
    const pods = timeToReady(connectToApi(sandbox.host.kubeconfig), "/api/v1/pods", watching.signal);
    const deployment = sandbox.stack((stack) => {
      const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
      const cluster = new VirtualCluster(stack, "bench", { host, autoscaler: false });
      const pool = cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 0, maxSize: NODES });
      new TerraformOutput(stack, "group", { value: pool.groups[0]?.name });
      new TerraformOutput(stack, "command", { value: cluster.kubeconfigCommand });
    });
    const { group, command } = await (await deployment.apply()).outputs();
    const startOf = (prefix: string): number => {
      const [, { created, ready = NaN }] = [...pods].find(([name]) => name.startsWith(prefix))!;
      return (ready - created) / 1000;
    };
    const api = { etcd: startOf("etcd-"), apiServer: startOf("api-server-") };

    await sleep(IDLE_SECONDS * 1000);
    const memory = await residentMegabytes(sandbox);
    const boots = await bootNodes(sandbox, await sandbox.cluster(command), group, watching.signal);
    const median = boots.toSorted((a, b) => sum(a) - sum(b))[NODES >> 1]!;
    return { apiReadySeconds: api, nodeReadySeconds: median, idleMegabytes: memory };
  } finally {
    watching.abort();
    await sandbox.stop();
  }
}

async function bootNodes(sandbox: BootedSandbox, cluster: TestCluster, group: string, signal: AbortSignal) {
  const nodes = timeToReady(await cluster.api(), "/api/v1/nodes", signal);
  const boots: Shares[] = [];
  for (let size = 1; size <= NODES; size++) {
    const request = new SetDesiredCapacityCommand({ AutoScalingGroupName: group, DesiredCapacity: size });
    await sandbox.client(AutoScalingClient).send(request);
    const [name, { created, ready = NaN }] = await until("a node to be Ready", () =>
      [...nodes].slice(size - 1).find(([, times]) => times.ready),
    );
    const { v1: stages } = JSON.parse(await sandbox.on(name, "cat /run/cloud-init/status.json"));
    const [started, handedOver] = [stages["init-local"].start * 1000, stages["modules-final"].finished * 1000];
    boots.push({
      cloudInit: (handedOver - started) / 1000,
      join: (created - handedOver) / 1000,
      podNetwork: (ready - created) / 1000,
    });
    // The pods that a new node gets would compete with the next one's boot.
    await sleep(15_000);
  }
  return boots;
}

/** When each object was first seen, and first seen Ready. The API's own timestamps are whole seconds. */
function timeToReady(api: KubeClient, path: string, signal: AbortSignal) {
  const times = new Map<string, { created: number; ready?: number }>();
  api.watch<KubeObject & { status: any }>(path, signal, ({ metadata, status }) => {
    const seen = times.get(metadata.name) ?? { created: Date.now() };
    if (status.conditions?.some(isReady)) seen.ready ??= Date.now();
    times.set(metadata.name, seen);
  });
  return times;
}

async function residentMegabytes(sandbox: BootedSandbox): Promise<Shares> {
  const lines = (await sandbox.on("host-1", "ps -ww -eo rss=,args=")).split("\n");
  const megabytes = (mark: string): number => parseInt(lines.find((line) => line.includes(mark)) ?? "") / 1024;
  return Object.fromEntries(Object.entries(PROGRAMS).map(([name, mark]) => [name, megabytes(mark)]));
}

export function sum(parts: Shares): number {
  return Object.values(parts).reduce((total, part) => total + part);
}
