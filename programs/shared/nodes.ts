/** A cluster's nodes, as Kubernetes and Auto Scaling each know them. */
import {
  type AutoScalingClient,
  type AutoScalingGroup,
  type Instance,
  paginateDescribeAutoScalingGroups,
} from "@aws-sdk/client-auto-scaling";
import {
  DescribeInstancesCommand,
  type EC2Client,
  type Filter,
  type Instance as Ec2Instance,
} from "@aws-sdk/client-ec2";
import { CLUSTER_TAG, clusterTags } from "../../lib/contracts/tags";
import { allPages, tagFilter } from "./aws";
import type { KubeApi, LiveObject } from "./kube-api";

export const NODES = "/api/v1/nodes";

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly message?: string;
  readonly lastTransitionTime: string;
}

export interface Node extends LiveObject {
  readonly spec: { readonly providerID?: string; readonly unschedulable?: boolean };
  readonly status: {
    readonly conditions?: readonly Condition[];
    readonly volumesInUse?: readonly string[];
    readonly addresses?: readonly { readonly address: string }[];
    readonly nodeInfo: { readonly kubeletVersion: string };
  };
}

export function readiness(node: Node): Condition | undefined {
  return node.status.conditions?.find(({ type }) => type === "Ready");
}

export function isReady(node: Node): boolean {
  return readiness(node)?.status === "True";
}

/** Whether its kubelet has stopped reporting. */
export function isSilent(node: Node): boolean {
  return readiness(node)?.status === "Unknown";
}

export async function nodesByInstance(api: KubeApi): Promise<Map<string, Node>> {
  const nodes = await api.list<Node>(NODES);
  return new Map(nodes.map((node) => [node.spec.providerID?.split("/").pop() ?? node.metadata.name, node]));
}

/** How many versions of its launch template an instance is behind its group. It is 0 if the group says `$Latest`. */
export function versionsBehind(group: AutoScalingGroup, { LaunchTemplate: launched }: Instance): number {
  const wanted = group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? group.LaunchTemplate;
  if (wanted?.LaunchTemplateId !== launched?.LaunchTemplateId) return 0;
  return Number(wanted?.Version) - Number(launched?.Version) || 0;
}

export function clusterGroups(client: AutoScalingClient, clusterName: string): Promise<AutoScalingGroup[]> {
  const pages = paginateDescribeAutoScalingGroups({ client }, { Filters: [tagFilter(CLUSTER_TAG, clusterName)] });
  return allPages(pages, (page) => page.AutoScalingGroups);
}

/** One instance, if it is the cluster's. Unlike a list of ids, a filter does not fail for one that EC2 does not know. */
export async function clusterInstance(
  ec2: EC2Client,
  clusterName: string,
  id: string,
): Promise<Ec2Instance | undefined> {
  const Filters = [{ Name: "instance-id", Values: [id] }, tagFilter(CLUSTER_TAG, clusterName)];
  return (await ec2.send(new DescribeInstancesCommand({ Filters }))).Reservations?.[0]?.Instances?.[0];
}

/** Of the cluster's security groups, only the one that all its nodes are in has both tags. */
export function nodesGroupFilters(clusterName: string): Filter[] {
  return Object.entries(clusterTags(clusterName)).map((tag) => tagFilter(...tag));
}
