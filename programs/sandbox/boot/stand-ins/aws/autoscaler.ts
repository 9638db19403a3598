// Plays cluster-autoscaler, in part: it adds one node at a time for a pod that fits none. It knows labels and taints,
// but not sizes or limits, and it removes no node.
import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
} from "@aws-sdk/client-auto-scaling";
import { ownerTag } from "../../../../../lib/contracts/tags";
import type { KubeObject } from "../../../host/client";
import { reconciler } from "../../reconciler";
import { connectToApi } from "../connection";
import { healthy, serveProbes } from "../health";
import { logError, program } from "../program";
import { takeLease } from "./lease";
import { NODES, type Node, instanceIdOf, isReady } from "./nodes";

const TEMPLATE = "k8s.io/cluster-autoscaler/node-template";
const UNSCHEDULED = "/api/v1/pods?fieldSelector=spec.nodeName%3D,status.phase%3DPending";
const PERIOD_MS = 5000;

interface Pod extends KubeObject {
  readonly spec: {
    readonly nodeSelector?: Readonly<Record<string, string>>;
    readonly tolerations?: readonly { readonly key?: string }[];
    readonly affinity?: object;
  };
  readonly status: { readonly conditions?: readonly { readonly reason?: string }[] };
}

const FLAGS = {
  kubeconfig: "",
  "cloud-provider": "gce",
  "node-group-auto-discovery": "",
  expander: "",
  "max-nodes-total": "",
  "cores-total": "",
  "memory-total": "",
};

program(FLAGS, async (flags) => {
  // Before 1.35 the real one's SDK wants this variable beside a profile, and then ignores it. Ours would follow it.
  delete process.env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI;
  const api = connectToApi(flags.kubeconfig);
  const scaling = new AutoScalingClient();
  const wanted = flags["node-group-auto-discovery"].replace(/^asg:tag=/, "").split(",");
  const clusterName = /([^/]+)=owned/.exec(wanted.join())?.[1] ?? "";
  await takeLease(api, "cluster-autoscaler");

  /** The pods that the last round already found with nowhere to go and no node on its way. */
  let stuck = new Set<string | undefined>();
  async function round(): Promise<void> {
    const before = stuck;
    stuck = new Set();
    const { items } = await api.call<{ items: Pod[] }>("GET", UNSCHEDULED);
    const pods = items.filter(({ status }) => status.conditions?.some(({ reason }) => reason === "Unschedulable"));
    if (pods.length === 0) return;
    const { AutoScalingGroups = [] } = await scaling.send(new DescribeAutoScalingGroupsCommand({}));
    const groups = AutoScalingGroups.filter((group) => hasTags(group, [`${ownerTag(clusterName)}=owned`]));
    const { items: nodes } = await api.call<{ items: Node[] }>("GET", NODES);
    if (nodes.length >= Number(flags["max-nodes-total"] || Infinity)) return;
    const ready = nodes.filter(isSettled).map(instanceIdOf);
    const isGrowing = ({ Instances = [], DesiredCapacity = 0 }: AutoScalingGroup): boolean =>
      Instances.filter(({ InstanceId }) => ready.includes(InstanceId)).length < DesiredCapacity;

    for (const pod of pods) {
      const candidates = groups.filter((group) => fits(pod, group));
      // Unlike the real one, it also waits for a pool of fixed size: a spare machine costs a sandbox dear.
      if (candidates.some(isGrowing)) continue;
      stuck.add(pod.metadata.uid);
      const group = candidates.find((it) => hasTags(it, wanted) && it.DesiredCapacity! < it.MaxSize!);
      if (!group || !before.has(pod.metadata.uid)) continue;
      const { AutoScalingGroupName, DesiredCapacity = 0 } = group;
      await scaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: DesiredCapacity + 1 }));
      return console.log(`Added a node to ${AutoScalingGroupName} for ${pod.metadata.name}.`);
    }
  }
  setInterval(reconciler(round, logError), PERIOD_MS);
  await serveProbes(":8085", { "/health-check": healthy });
});

/** Whether a group's tags describe a node for a pod. One with an affinity, as a DaemonSet's has, gets none. */
function fits(
  { spec: { nodeSelector = {}, tolerations = [], affinity } }: Pod,
  { Tags = [] }: AutoScalingGroup,
): boolean {
  const described = (kind: string): [string, string][] =>
    Tags.flatMap(({ Key = "", Value = "" }): [string, string][] =>
      Key.startsWith(`${TEMPLATE}/${kind}/`) ? [[Key.slice(`${TEMPLATE}/${kind}/`.length), Value]] : [],
    );
  const labels: Record<string, string> = { "kubernetes.io/os": "linux", ...Object.fromEntries(described("label")) };
  const taints = described("taint").filter(([, value]) => !value.endsWith(":PreferNoSchedule"));
  return (
    !affinity &&
    Object.entries(nodeSelector).every(([key, value]) => labels[key] === value) &&
    taints.every(([taint]) => tolerations.some(({ key }) => !key || key === taint))
  );
}

function hasTags({ Tags = [] }: AutoScalingGroup, tags: readonly string[]): boolean {
  return tags.every((tag) => Tags.some(({ Key, Value }) => `${Key}=${Value}` === tag));
}

/** Kubernetes lifts its own taints some moments after a node is Ready. */
function isSettled(node: Node): boolean {
  return isReady(node) && !node.spec.taints?.some(({ key }) => /^node\..*kubernetes\.io\//.test(key));
}
