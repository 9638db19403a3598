import { ETCD_PORTS } from "../../lib/control-plane/nested/layout";
import { type BootedSandbox, isReady } from "./boot";
import { until } from "./sandbox";

/** A cluster's pods of one name on the host, without those that are going. */
export async function hostPods(sandbox: BootedSandbox, namespace: string, name: string) {
  const { items } = await sandbox.get("pods", `--namespace=${namespace}`, `--selector=app.kubernetes.io/name=${name}`);
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Kills etcd's leader and one API server, keeps them dead while something runs, and waits until both are back. */
export async function withoutLeaderAndServer(
  sandbox: BootedSandbox,
  namespace: string,
  meanwhile: () => Promise<unknown>,
) {
  const pods = (name: string) => hostPods(sandbox, namespace, name);
  const members = await pods("etcd");
  const metrics = await Promise.all(
    members.map(({ spec, status }) =>
      sandbox.on(spec.nodeName, `curl -fsS ${status.podIP}:${ETCD_PORTS.metrics}/metrics`),
    ),
  );
  const victims = {
    etcd: members[metrics.findIndex((it) => it.includes("\netcd_server_is_leader 1"))],
    "api-server": (await pods("api-server"))[0],
  };
  const machines = [...new Set(Object.values(victims).map(({ spec }) => spec.nodeName))];

  // With no kubelet they stay dead, so that it is the others that answer.
  for (const machine of machines) await sandbox.on(machine, "systemctl stop kubelet");
  for (const [container, { spec, status }] of Object.entries(victims)) {
    const { containerID } = status.containerStatuses.find(({ name }) => name === container);
    await sandbox.on(spec.nodeName, `ctr -n k8s.io tasks kill -s SIGKILL ${containerID.split("//")[1]}`);
  }
  await meanwhile();
  for (const machine of machines) await sandbox.on(machine, "systemctl start kubelet");

  await until("both to be back", async () => {
    const all = [...(await pods("etcd")), ...(await pods("api-server"))];
    const restarted = all.filter(({ status }) =>
      status.containerStatuses.some((it) => it.lastState.terminated?.exitCode === 137),
    );
    return restarted.length >= 2 && all.every(({ status }) => status.conditions.some(isReady));
  });
}
