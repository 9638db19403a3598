import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeScalingActivitiesCommand,
} from "@aws-sdk/client-auto-scaling";
import { EC2Client, GetConsoleOutputCommand, type Instance } from "@aws-sdk/client-ec2";
import { JOIN_FAILURE } from "../../../lib/contracts/node-pools";
import { POOL_TAG } from "../../../lib/contracts/tags";
import { tagOf } from "../../shared/aws";
import { type Node, clusterGroups, nodesByInstance, readiness } from "../../shared/nodes";
import type { Cluster } from "../cluster";
import { type Finding, distance } from "../../shared/finding";
import { outdatedInstances } from "./outdated";

/** An instance that installs its software joins in about two minutes. */
const JOIN_MS = 5 * 60_000;
/** A pool that cannot join keeps launching instances, which all say the same. */
const ENDED_INSTANCES_READ = 3;

export async function pools(cluster: Cluster): Promise<Finding[]> {
  const [groups, instances, nodes] = await Promise.all([
    clusterGroups(cluster.aws(AutoScalingClient), cluster.name),
    cluster.instances(),
    // The endpoint's own line says why the API does not answer.
    cluster
      .api()
      .then((api) => nodesByInstance(api.impatient))
      .catch(() => undefined),
  ]);
  return poolFindings(cluster, groups, instances, nodes);
}

export async function poolFindings(
  cluster: Cluster,
  groups: AutoScalingGroup[],
  instances: Instance[],
  nodes: Map<string, Node> | undefined,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const name of [...new Set(groups.map(poolOf))].sort()) {
    const own = instances.filter((it) => poolOf(it) === name);
    const absent = await neverJoined(cluster, own, nodes);
    const ownGroups = groups.filter((it) => poolOf(it) === name);
    const outdated = await Promise.all(ownGroups.map((group) => outdatedInstances(cluster, name, group)));
    findings.push(await pool(cluster, name, ownGroups, nodes), ...outdated.flat(), ...absent);
  }
  return findings;
}

function poolOf(resource: AutoScalingGroup | Instance): string {
  return tagOf(resource, POOL_TAG) ?? "";
}

async function pool(
  cluster: Cluster,
  name: string,
  groups: AutoScalingGroup[],
  nodes: Map<string, Node> | undefined,
): Promise<Finding> {
  const total = (field: "MinSize" | "MaxSize" | "DesiredCapacity"): number =>
    groups.reduce((sum, group) => sum + (group[field] ?? 0), 0);
  const sizes = { minSize: total("MinSize"), maxSize: total("MaxSize"), desired: total("DesiredCapacity") };
  const members = groups.flatMap(({ Instances = [] }) =>
    Instances.map(({ InstanceId = "" }) => nodes?.get(InstanceId)),
  );
  const conditions = members.flatMap((node) => (node ? [readiness(node)] : []));
  const ready = nodes && conditions.filter((condition) => condition?.status === "True").length;
  const causes = [
    ...(await Promise.all(groups.map((group) => launchFailure(cluster, group)))),
    conditions.find((condition) => condition?.status !== "True")?.message,
  ];
  const count = `${ready ?? "?"} of ${sizes.desired} Ready (${sizes.minSize} to ${sizes.maxSize})`;
  const summary = [count, ...new Set(causes)].filter(Boolean).join(": ");
  const state = ready === undefined ? "unknown" : ready < sizes.desired ? "problem" : "ok";
  return { subject: `pool ${name}`, state, summary, ...sizes, ready };
}

async function launchFailure(cluster: Cluster, group: AutoScalingGroup): Promise<string | undefined> {
  const { AutoScalingGroupName, Instances = [], DesiredCapacity = 0 } = group;
  if (Instances.length >= DesiredCapacity) return undefined;
  const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: 1 });
  return (await cluster.aws(AutoScalingClient).send(command)).Activities?.[0]?.StatusMessage;
}

/** An instance that gives up powers off, so those that EC2 still lists as ended are looked at too. */
async function neverJoined(
  cluster: Cluster,
  instances: Instance[],
  nodes: Map<string, Node> | undefined,
): Promise<Finding[]> {
  const launched = ({ LaunchTime }: Instance): number => LaunchTime?.getTime() ?? 0;
  const isUp = ({ State }: Instance): boolean => State?.Name === "running" || State?.Name === "pending";
  const absent = instances
    .filter(({ InstanceId = "" }) => !nodes?.has(InstanceId))
    .sort((a, b) => launched(b) - launched(a));
  const lastJoined = Math.max(0, ...instances.filter((it) => !absent.includes(it)).map(launched));
  const ended = absent.filter((it) => !isUp(it) && launched(it) >= lastJoined).slice(0, ENDED_INSTANCES_READ);
  const findings: Finding[] = [];
  for (const instance of [...(nodes ? absent.filter(isUp) : []), ...ended]) {
    const { InstanceId: instanceId = "", LaunchTime: launchedAt = new Date() } = instance;
    const isLate = isUp(instance) && Date.now() - launched(instance) > JOIN_MS;
    const output = await consoleOf(cluster, instanceId);
    const cause = lastLineAfter(JOIN_FAILURE, output) ?? (isLate ? guess(output) : undefined);
    if (cause === undefined) continue;
    const summary = `launched ${distance(launchedAt)} ago, never joined: ${cause}`;
    const details = { instanceId, pool: poolOf(instance), launchedAt, cause };
    findings.push({ subject: `instance ${instanceId}`, state: "problem", summary, ...details });
  }
  return findings;
}

async function consoleOf(cluster: Cluster, InstanceId: string): Promise<string> {
  const read = (Latest: boolean): Promise<{ Output?: string }> =>
    cluster.aws(EC2Client).send(new GetConsoleOutputCommand({ InstanceId, Latest }));
  // Only a running Nitro instance has the latest output.
  const { Output = "" } = await read(true).catch(() => read(false));
  return Buffer.from(Output, "base64").toString();
}

function lastLineAfter(prefix: string, output: string): string | undefined {
  const line = output.split(/[\r\n]+/).findLast((it) => it.includes(prefix));
  // A console is the machine's to write, and must not steer the reader's terminal.
  return line?.slice(line.indexOf(prefix) + prefix.length).replace(/\p{Cc}/gu, "");
}

function guess(output: string): string {
  const last = lastLineAfter("virtual-clusters: ", output);
  if (last !== undefined) return `it is still at "${last}"`;
  return output.trim() ? "its user data has not run. Does the image have cloud-init?" : "its console is empty";
}
