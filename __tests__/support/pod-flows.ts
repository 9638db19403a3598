/** Decides whether the host's network policies let a connection through, by Kubernetes' rules and by the VPC CNI's. */
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { contains } from "../../lib/contracts/ipv4";
import { type HostObjects, matches, type Peer, type Pod, type Port } from "../../programs/sandbox/aws/vpc-cni/objects";
import { ANY_PROTOCOL, podMaps, type PrefixMap } from "../../programs/sandbox/aws/vpc-cni/policy-agent";
import type { TestSandbox } from "./sandbox";

type Protocol = "TCP" | "UDP";
type RolloutCheck = "passes" | "stops";

/** One end of a connection as it arrives, and the Service's address and port if the client dialled those. */
interface End {
  address: string;
  port?: number;
  pod?: Pod;
  dialled?: { address: string; port: number };
}

const within = (address: string, cidr: string) => contains(cidr, `${address}/32`);
const covers = ({ protocol, port, endPort }: Port<string>, wanted: Protocol, number: number) =>
  protocol === ANY_PROTOCOL ||
  (protocol === wanted && (port === undefined || (Number(port) <= number && number <= Number(endPort ?? port))));

/** A running pod, from a workload's template or from labels alone. */
export function standInPod(namespace: string, name: string, labels: object, spec: object = { containers: [] }) {
  return { metadata: { namespace, name, labels }, spec };
}

export class PodFlows {
  /** The host as it is, with one pod for each workload, also for those that run seldom, such as Helm's hooks. */
  static async of(sandbox: TestSandbox, more: ReturnType<typeof standInPod>[], services: object[] = []) {
    const kinds = "networkpolicies,services,namespaces,deployments,statefulsets,cronjobs,jobs";
    const { items } = await sandbox.get(kinds, "--all-namespaces");
    const ofKind = (kind: string) => items.filter((it) => it.kind === kind);
    const workloads = [...items, ...(await helmHooks(sandbox))].flatMap(({ metadata, spec }) => {
      const template = spec?.template ?? spec?.jobTemplate?.spec.template;
      const name = metadata.generateName?.slice(0, -1) ?? metadata.name;
      const ofCronJob = metadata.ownerReferences?.some((it) => it.kind === "CronJob");
      return template && !ofCronJob
        ? [standInPod(metadata.namespace, name, template.metadata.labels, template.spec)]
        : [];
    });
    const pods = [...workloads, ...more].map(({ metadata, spec }, index) => ({
      metadata: { ...metadata, name: `${metadata.name}-0` },
      spec,
      // In a private subnet of the host's VPC, as on EKS.
      status: { phase: "Running", podIP: `10.100.130.${index + 4}` },
    })) as Pod[];
    const policies = ofKind("NetworkPolicy");
    return new PodFlows({
      policies,
      pods,
      services: [...ofKind("Service"), ...services],
      namespaces: ofKind("Namespace"),
    });
  }

  private readonly maps: ReturnType<typeof podMaps>;

  constructor(private readonly host: HostObjects) {
    this.maps = podMaps(host);
  }

  workloadsIn(namespace: string) {
    return this.host.pods
      .filter((it) => it.metadata.namespace === namespace)
      .map((it) => it.metadata.name.slice(0, -2));
  }

  /** A workload's pod, by its own address. */
  pod(namespace: string, workload: string, port?: number): End {
    const pod = this.host.pods.find(
      ({ metadata }) => metadata.namespace === namespace && metadata.name === `${workload}-0`,
    );
    if (!pod) throw new Error(`There is no workload ${workload} in ${namespace}.`);
    return { address: pod.status.podIP!, port, pod };
  }

  /** The pod behind a port of a Service. */
  service(namespace: string, name: string, port: number): End {
    const here = ({ metadata }) => metadata.namespace === namespace;
    const { spec } = this.host.services.filter(here).find((it) => it.metadata.name === name)!;
    const pod = this.host.pods.filter(here).find((it) => matches({ matchLabels: spec.selector }, it.metadata.labels))!;
    const { targetPort } = spec.ports!.find((it) => it.port === port)!;
    const dialled = spec.clusterIP === "None" ? undefined : { address: spec.clusterIP!, port };
    return { address: pod.status.podIP!, port: Number(targetPort), pod, dialled };
  }

  judge(from: End, to: End, protocol: Protocol = "TCP"): { kubernetes: RolloutCheck; agent: RolloutCheck } {
    const port = to.port!;
    const dialled = to.dialled ?? { address: to.address, port };
    const maps = ({ pod }: End) => this.maps.find(({ address }) => address === pod?.status.podIP);
    const kubernetes =
      this.anyPolicyAllows("Egress", from, to, protocol, port) &&
      this.anyPolicyAllows("Ingress", to, from, protocol, port);
    const agent =
      mapAllows(maps(from)?.egress, dialled.address, protocol, dialled.port) &&
      mapAllows(maps(to)?.ingress, from.address, protocol, port);
    return { kubernetes: kubernetes ? "passes" : "stops", agent: agent ? "passes" : "stops" };
  }

  private anyPolicyAllows(type: "Ingress" | "Egress", { pod }: End, other: End, protocol: Protocol, port: number) {
    if (!pod) return true;
    const isolating = this.host.policies
      .filter(({ metadata }) => metadata.namespace === pod.metadata.namespace)
      .filter(({ spec }) => spec.policyTypes.includes(type) && matches(spec.podSelector, pod.metadata.labels));
    return (
      isolating.length === 0 ||
      isolating
        .flatMap(({ spec }) => (type === "Ingress" ? spec.ingress : spec.egress) ?? [])
        .filter(({ ports }) => ports?.some((it) => covers(it, protocol, port)) ?? true)
        .some(({ from, to }) => (from ?? to)?.some((peer) => this.selects(peer, pod, other)) ?? true)
    );
  }

  private selects({ ipBlock, podSelector = {}, namespaceSelector }: Peer, home: Pod, { address, pod }: End) {
    if (ipBlock) return within(address, ipBlock.cidr) && !ipBlock.except?.some((it) => within(address, it));
    if (!pod || !matches(podSelector, pod.metadata.labels)) return false;
    if (!namespaceSelector) return pod.metadata.namespace === home.metadata.namespace;
    const namespace = this.host.namespaces.find(({ metadata }) => metadata.name === pod.metadata.namespace);
    return matches(namespaceSelector, namespace?.metadata.labels);
  }
}

function mapAllows(map: PrefixMap | undefined, address: string, protocol: Protocol, port: number) {
  if (!map) return true;
  return map.find(({ cidr }) => within(address, cidr))?.ports.some((it) => covers(it, protocol, port)) ?? false;
}

/** The hooks of every release, which exist only while Helm runs them. */
async function helmHooks(sandbox: TestSandbox) {
  const { items } = await sandbox.get("secrets", "--all-namespaces", "--selector=owner=helm,status=deployed");
  return items.flatMap(({ metadata: { namespace }, data }) => {
    const { hooks = [] } = JSON.parse(String(gunzipSync(Buffer.from(atob(data.release), "base64"))));
    return hooks
      .map(({ manifest }) => parse(manifest))
      .map((hook) => ({ ...hook, metadata: { ...hook.metadata, namespace } }));
  });
}
