/** Starts etcd anew, for a restore into a cluster whose members have lost their data. */
import { randomUUID } from "node:crypto";
import { ETCD, type EtcdHistory, HISTORY_CONFIG_MAP } from "../../../lib/contracts/etcd";
import { type HostPod, isPodReady, lastFailure } from "../../shared/host-pods";
import { type Kubectl, waitFor } from "./kubectl";
import { pause } from "./pause";

const MEMBERS = `app.kubernetes.io/name=${ETCD}`;

/** Whether no member has a quorum, and one cannot even start. */
export async function isEtcdLost(host: Kubectl): Promise<boolean> {
  const pods = await host.list<HostPod>("pods", MEMBERS);
  const containers = pods.flatMap(({ status }) => [
    ...(status.initContainerStatuses ?? []),
    ...(status.containerStatuses ?? []),
  ]);
  return !pods.some(isPodReady) && containers.some(lastFailure);
}

/** It leaves the control plane paused, and the first member up and empty. The keeper lets the others in afterwards. */
export async function startEtcdAnew(host: Kubectl): Promise<void> {
  // No API server may be left to find it empty.
  await pause(host);
  await pause(host, async () => {
    const data: EtcdHistory = { hasData: "false", generation: randomUUID() };
    const history = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: HISTORY_CONFIG_MAP }, data };
    await host.kubectl(["apply", "--server-side", "--force-conflicts", "--filename=-"], history);
    await host.kubectl(["delete", "pods", `--selector=${MEMBERS}`]);
  });
  await waitFor("etcd to start", 10, async () => (await host.list<HostPod>("pods", MEMBERS)).some(isPodReady));
}
