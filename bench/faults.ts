// How long a highly available cluster is out of use after a fault, in a booted sandbox (Linux, root, Go).
import { TerraformOutput } from "cdktf";
import { HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { BootedSandbox } from "../__tests__/support/boot";
import { withoutLeaderAndServer } from "../__tests__/support/failover";
import { until } from "../__tests__/support/sandbox";
import { steadily } from "../__tests__/support/traffic";
import { forgetFlows } from "../__tests__/support/tunnel-checks";
import { guardedWrite, installWebhook } from "../__tests__/support/webhook";

/** Each is the longest time between two writes that succeeded. */
export interface FaultFigures {
  readonly failoverSeconds: number;
  readonly forgottenFlowSeconds: number;
}

export async function measureFaults(): Promise<FaultFigures> {
  const sandbox = new BootedSandbox();
  await sandbox.start("--from-source");
  try {
    await sandbox.boot.addHostNode();
    await sandbox.boot.addHostNode();
    const deployment = sandbox.stack((stack) => {
      const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
      const made = new VirtualCluster(stack, "bench", { host, highAvailability: true, autoscaler: false });
      made.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 2, maxSize: 2 });
      new TerraformOutput(stack, "facts", { value: { name: made.clusterName, command: made.kubeconfigCommand } });
    });
    const { name: namespace, command } = (await (await deployment.apply()).outputs()).facts;
    const cluster = await sandbox.cluster(command);
    await cluster.ready(2, "nodes");
    await installWebhook(cluster);

    const plain = { metadata: { generateName: "plain-" } };
    const forgottenFlowSeconds = await longestGap(
      () => guardedWrite(cluster),
      (meanwhile) => forgetFlows({ sandbox, cluster, namespace }, meanwhile),
    );
    const failoverSeconds = await longestGap(
      () => cluster.post("/api/v1/namespaces/default/configmaps", plain, 3000),
      (meanwhile) => withoutLeaderAndServer(sandbox, namespace, meanwhile),
    );
    return { failoverSeconds, forgottenFlowSeconds };
  } finally {
    await sandbox.stop();
  }
}

async function longestGap(
  write: () => Promise<unknown>,
  fault: (meanwhile: () => Promise<void>) => Promise<void>,
): Promise<number> {
  const writer = steadily(100, write);
  let seconds = NaN;
  await fault(async () => {
    const before = writer.results.length;
    await until("more writes", () => writer.results.length > before + 25);
    seconds = (await writer.stop()).longestGapMs / 1000;
  });
  return seconds;
}
