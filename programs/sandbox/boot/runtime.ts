import { appendFileSync, writeFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { defaultHealthCheck, instanceTopology, noTargetGroups } from "../aws/fixes/cloud-controller";
import { until } from "../processes";
import type { ApiPlacement, PodRuntime, RunningSandbox, Workspace } from "../runtime";
import { PREBUILT_KUBERNETES } from "../tools/catalog";
import { installTool, toolPath } from "../tools/install";
import { AWS_PORT, HOST_API, POD_IDENTITY_ADDRESS, SERVICES_ADDRESS } from "./addresses";
import { Cloud } from "./aws/cloud";
import { Instances } from "./aws/instances";
import { controlSocket, serveControl } from "./control";
import { Enclosure } from "./enclosure";
import { enforceNetworkPolicies } from "./host/network-policies";
import { HostMachines } from "./host/nodes";
import { podIdentityAgent } from "./host/pod-identity";
import { installServices } from "./host/services";
import { bindTargetGroups } from "./host/target-groups";
import { addVersionsOnDemand } from "./host/versions";
import { provisionVolumes } from "./host/volumes";
import { httpService } from "./http";
import { Fleet } from "./machine/fleet";
import { serveFolder } from "./mirror";
import { Networks } from "./network/networks";
import { Router } from "./network/router";
import { enterCommand, Operations } from "./operations";
import { checkPrerequisites } from "./prerequisites";
import * as programs from "./programs";
import { reconciler } from "./reconciler";
import { splice } from "./splice";

const BUILT = "Their programs are built from source; docs/proof.md lists the versions.";
const PREBUILT =
  `Whatever version a cluster names, it runs a prebuilt Kubernetes ${PREBUILT_KUBERNETES.current}, and stand-ins ` +
  "for Konnectivity, flannel and the cloud controller. --from-source runs the real ones.";

/** The runtime of `--boot`: a real kubelet runs the host's pods, and every emulated instance is a machine. */
export function bootRuntime({ fromSource }: { readonly fromSource: boolean }): PodRuntime {
  let start: PodRuntime["start"];
  return {
    notice: `Pods really run, and instances boot as containers on this machine. ${fromSource ? BUILT : PREBUILT}`,
    async prepare(workspace) {
      await checkPrerequisites(fromSource);
      const prepared = await prepare(workspace, fromSource ? programs.fromSource : programs.prebuilt);
      start = prepared.start;
      return prepared.placement;
    },
    start: (sandbox) => start(sandbox),
  };
}

async function prepare(
  workspace: Workspace,
  source: programs.ProgramSource,
): Promise<{ placement: ApiPlacement; start: PodRuntime["start"] }> {
  const { folder, processes, progress } = workspace;
  const { signal } = processes;
  const report = (error: unknown): void => {
    if (!signal.aborted) appendFileSync(join(folder, "logs", "boot.log"), `${(error as Error).stack}\n`);
  };
  await installTool("coredns", { progress, signal });
  const enclosure = await Enclosure.open(processes);
  const fleet = await Fleet.prepare(enclosure, workspace, source, report);
  const cloud = new Cloud();
  const networks = new Networks(enclosure, await Router.internet(workspace, enclosure), cloud);
  const instances = new Instances(enclosure, cloud, networks, fleet, report);
  let operations: Operations;
  await serveControl(workspace, enclosure, () => operations);

  async function start(sandbox: RunningSandbox): Promise<void> {
    const { host, awsEndpoint } = sandbox;
    cloud.endpoint = awsEndpoint;
    await openServices(enclosure, cloud, sandbox);
    await networks.update();
    const hostNodes = new HostMachines(enclosure, fleet, host.client, { progress, signal });
    operations = new Operations({ folder, enclosure, cloud, fleet, networks, instances, hostNodes });

    const scheduler = [await toolPath("kubernetes", "kube-scheduler"), `--kubeconfig=${host.kubeconfig}`];
    processes.start("kube-scheduler", [...scheduler, "--leader-elect=false", "--secure-port=0"]);
    await progress("Booting the host cluster's node", async () => {
      await hostNodes.add();
      await installServices(host.client);
      await until("the host's DNS to run", async () => {
        signal.throwIfAborted();
        const pod = await host.client.call<{ status: { phase: string } }>("GET", COREDNS);
        return pod.status.phase === "Running";
      });
    });
    provisionVolumes(host.client, fleet, signal, report);
    addVersionsOnDemand(host.client, fleet, signal, report);
    enforceNetworkPolicies(host.client, hostNodes, signal, report);
    bindTargetGroups(host.client, cloud, signal, report);
    const updates = [networks, instances].map((part) => reconciler(() => part.update(), report, signal));
    cloud.onChange = () => updates.forEach((update) => update());
  }

  const placement = {
    apiServerFlags: [
      `--egress-selector-config-file=${writeEgressSelector(folder)}`,
      "--kubelet-preferred-address-types=InternalIP",
    ],
    handlers: [cloud.observer, instances.handler, instanceTopology, defaultHealthCheck, noTargetGroups],
    instancesBoot: true,
    commandPrefix: enterCommand(folder, enclosure.networkPath(), SERVICES_ADDRESS),
  };
  return { placement, start };
}

const COREDNS = "/api/v1/namespaces/kube-system/pods/coredns";

/** The emulator and the host's API stay on this machine's loopback. Commands find them on the same ports inside. */
async function openServices(
  enclosure: Enclosure,
  cloud: Cloud,
  { folder, awsEndpoint, host }: RunningSandbox,
): Promise<void> {
  for (const [url, service] of [
    [awsEndpoint, { address: SERVICES_ADDRESS, port: AWS_PORT }],
    [host.client.url, HOST_API],
  ] as const) {
    const { hostname, port } = new URL(url);
    const relay = (socket: Socket): void =>
      splice(socket, connect({ host: hostname, port: Number(port), noDelay: true }));
    await enclosure.listen(hostname, Number(port), relay);
    await enclosure.listen(service.address, service.port, relay);
  }
  const mirror = httpService((request) => serveFolder(join(folder, "mirror"), request));
  const agent = httpService((request) => podIdentityAgent(host, cloud, request));
  await enclosure.listen(SERVICES_ADDRESS, 80, mirror);
  await enclosure.listen(POD_IDENTITY_ADDRESS, 80, agent);
}

function writeEgressSelector(folder: string): string {
  const file = join(folder, "egress-selector.json");
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: controlSocket(folder) } } };
  const egressSelections = [{ name: "cluster", connection }];
  const kind = { apiVersion: "apiserver.k8s.io/v1beta1", kind: "EgressSelectorConfiguration" };
  writeFileSync(file, JSON.stringify({ ...kind, egressSelections }));
  return file;
}
