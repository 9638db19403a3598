/** What the real Konnectivity must withstand. They share other files' deploys: one with one API server, one with two. */
import { setTimeout as sleep } from "node:timers/promises";
import { KONNECTIVITY_PORT, KONNECTIVITY_SERVER_USER } from "../../lib/control-plane/nested/layout";
import { type BootedSandbox, type TestCluster, TOOLBOX_IMAGE } from "./boot";
import { until } from "./sandbox";
import { failuresOf, guardedWrite, webhookAnswers, writingThrough } from "./webhook";

interface Subject {
  sandbox: BootedSandbox;
  cluster: TestCluster;
  /** The cluster's namespace on the host. */
  namespace: string;
}

const SERVICE_AGENTS = ["pods", "--namespace=kube-system", "--selector=k8s-app=konnectivity-service-agent"];

/** Tests by name. The cluster has two Ready nodes, and the webhook. */
export const TUNNEL_CHECKS: Record<string, (subject: Subject) => Promise<void>> = {
  async "idle agents do not dial, so they leave nothing in the audit log"(subject) {
    await subject.cluster.ready(2, ...SERVICE_AGENTS);
    // Each dial makes the server review a token. Agents dial until each has found every server.
    let reviews = await tokenReviews(subject);
    expect(reviews).toBeGreaterThan(0);
    await until("ten quiet seconds", async () => {
      const before = reviews;
      await sleep(10_000);
      return (reviews = await tokenReviews(subject)) === before;
    });
  },

  async "no webhook call fails while the tunnel to each kubelet is stalled by a stream that nobody reads"(subject) {
    const { sandbox, cluster } = subject;
    const nodes = await nodeNames(cluster);
    const pods = nodes.map((nodeName) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `loud-${nodeName}`, labels: { app: "loud" } },
      spec: { nodeName, containers: [{ name: "main", image: TOOLBOX_IMAGE }] },
    }));
    await cluster.apply(...pods);
    await cluster.ready(2, "pods", "--selector=app=loud");
    const stop = `${sandbox.folder()}/stop`;
    const unread = `kubectl --kubeconfig="$0" exec "$1" -- cat /dev/zero | until [ -e "$2" ]; do sleep 1; done`;
    const streams = pods.map(({ metadata }) =>
      sandbox.run(["sh", "-c", unread, cluster.kubeconfig, metadata.name, stop]),
    );
    try {
      const isStalled = (node: string) =>
        cluster.kubectl("get", `--raw=/api/v1/nodes/${node}/proxy/healthz`, "--request-timeout=3s").then(
          () => false,
          () => true,
        );
      await until("both to stall", async () => (await Promise.all(nodes.map(isStalled))).some(Boolean));
      expect(await failuresOf(20, cluster)).toEqual([]);
    } finally {
      await sandbox.run(["touch", stop]);
      await Promise.all(streams);
      await cluster.kubectl("delete", "pods", "--selector=app=loud", "--wait=false");
    }
  },

  async "no webhook call fails while one node cannot reach Services"({ sandbox, cluster }) {
    const [node] = await nodeNames(cluster);
    const chain = (hook: string) =>
      `chain ${hook} { type filter hook ${hook} priority raw; ip daddr 10.96.0.0/12 drop; }`;
    await withRules(
      sandbox,
      [node],
      () => `${chain("output")}\n${chain("prerouting")}`,
      async () => {
        // As on a node that has just joined, its agents start with no way to a Service.
        await cluster.kubectl("delete", ...SERVICE_AGENTS);
        await cluster.ready(1, ...SERVICE_AGENTS);
        await webhookAnswers(cluster);
        expect(await failuresOf(40, cluster)).toEqual([]);
      },
    );
    await cluster.ready(2, ...SERVICE_AGENTS);
  },

  async "webhooks and kubelets answer again after a NAT gateway forgets every flow of the tunnel"(subject) {
    await forgetFlows(subject, async () => {
      await expect(guardedWrite(subject.cluster)).rejects.toThrow(/failed calling webhook/);
      await webhookAnswers(subject.cluster);
      for (const node of await nodeNames(subject.cluster)) {
        const health = () =>
          subject.cluster.kubectl("get", `--raw=/api/v1/nodes/${node}/proxy/healthz`).catch(() => "");
        expect(await until("the kubelet", health)).toBe("ok");
      }
    });
  },

  async "a writer that retries once sees no failure while the API server rolls, and then the tunnel's server"(subject) {
    const { sandbox, cluster, namespace } = subject;
    const onHost = (...args: string[]) => sandbox.kubectl(`--namespace=${namespace}`, ...args);
    const { written, failures, lost } = await writingThrough(cluster, async () => {
      for (const name of ["api-server", "konnectivity"]) {
        const old = await onHost("get", "pods", `--selector=app.kubernetes.io/name=${name}`, "--output=name");
        await onHost("rollout", "restart", `deployment/${name}`);
        await onHost("wait", "--for=delete", "--timeout=10m", ...old.trim().split("\n"));
      }
      await sleep(3000);
    });
    expect({ failures, lost }).toEqual({ failures: [], lost: [] });
    expect(written).toBeGreaterThan(0);
  },
};

/** As AWS's NAT gateway treats a flow that it has forgotten: it resets what goes out, and drops what comes in. */
export async function forgetFlows({ sandbox, cluster }: Subject, meanwhile: () => Promise<void>) {
  const rules = async (node: string) => {
    const sockets = await sandbox.on(node, `ss -Htn state established 'dport = :${KONNECTIVITY_PORT}'`);
    // Those from the node's forwarder to the load balancer, not those from its agents to the forwarder.
    const outward = sockets.split("\n").filter((line) => line && !line.includes("198.18.0.1:"));
    const ports = `{ ${outward.map((line) => /:(\d+) /.exec(line)![1])} }`;
    return `chain output { type filter hook output priority 0; tcp sport ${ports} tcp flags ! rst reject with tcp reset; }
      chain input { type filter hook input priority 0; tcp dport ${ports} tcp flags ! rst drop; }`;
  };
  await withRules(sandbox, await nodeNames(cluster), rules, meanwhile);
}

/** Has nftables chains on some machines while something runs. */
async function withRules(
  sandbox: BootedSandbox,
  machines: string[],
  chains: (machine: string) => string | Promise<string>,
  meanwhile: () => Promise<void>,
) {
  for (const machine of machines) await sandbox.boot.filter(machine, `table ip test {\n${await chains(machine)}\n}\n`);
  try {
    await meanwhile();
  } finally {
    for (const machine of machines) await sandbox.boot.filter(machine, "delete table ip test\n");
  }
}

async function nodeNames(cluster: TestCluster): Promise<string[]> {
  return (await cluster.ready(2, "nodes")).map(({ metadata }) => metadata.name);
}

async function tokenReviews({ sandbox, namespace }: Subject) {
  const pods = "--selector=app.kubernetes.io/name=api-server";
  const lines = (await sandbox.kubectl("logs", `--namespace=${namespace}`, pods, "--tail=-1")).split("\n");
  return lines.filter((line) => line.includes("tokenreviews") && line.includes(KONNECTIVITY_SERVER_USER)).length;
}
