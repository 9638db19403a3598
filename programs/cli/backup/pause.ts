/**
 * Stops and starts a cluster's Deployments on the host: the API, and all that holds a cache of it.
 * What it must remember is kept on the host, so that another process can take over.
 */
import type { LiveObject } from "../../shared/kube-api";
import { type Kubectl, waitFor } from "./kubectl";

const REPLICAS = "virtual-clusters/paused-replicas";
const QUOTA = "restoring";
const PATIENCE_MINUTES = 10;

interface Workload extends LiveObject {
  readonly spec: { readonly replicas: number };
  readonly status: { readonly availableReplicas?: number };
}

export async function isPaused(host: Kubectl): Promise<boolean> {
  const deployments = await host.list<Workload>("deployments");
  return deployments.some((it) => pausedReplicas(it) !== undefined) || !!(await host.get("resourcequota", QUOTA));
}

/** `withStorage` runs at the one moment when the storage may get new pods. */
export async function pause(host: Kubectl, withStorage?: () => Promise<void>): Promise<void> {
  for (const deployment of await host.list<Workload>("deployments")) {
    await scale(host, deployment, 0, pausedReplicas(deployment) ?? String(deployment.spec.replicas));
  }
  // An earlier pause also kept the storage's pods from coming back, if any were evicted since.
  await liftQuota(host);
  await withStorage?.();
  await waitFor("the storage's pods", PATIENCE_MINUTES, async () => {
    const wanted = (await host.list<Workload>("statefulsets")).reduce((sum, { spec }) => sum + spec.replicas, 0);
    return (await podsOwnedBy(host, "StatefulSet")) >= wanted;
  });
  // A deploy would scale the API up again, on half of the data. This it knows nothing of, and so leaves in place.
  await host.create({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: QUOTA },
    spec: { hard: { pods: "0" }, scopes: ["NotTerminating"] },
  });
  await waitFor("the control plane to stop", PATIENCE_MINUTES, async () => {
    const quota = await host.get<{ status?: { hard?: object } }>("resourcequota", QUOTA);
    return quota?.status?.hard !== undefined && (await podsOwnedBy(host, "ReplicaSet")) === 0;
  });
}

export async function resume(host: Kubectl): Promise<void> {
  await liftQuota(host);
  for (const deployment of await host.list<Workload>("deployments")) {
    await scale(host, deployment, Number(pausedReplicas(deployment) ?? deployment.spec.replicas), null);
  }
}

export async function waitUntilServing(host: Kubectl): Promise<void> {
  await waitFor("the control plane to start", PATIENCE_MINUTES, async () => {
    const deployments = await host.list<Workload>("deployments");
    return deployments.every(({ spec, status }) => (status.availableReplicas ?? 0) >= spec.replicas);
  });
}

async function podsOwnedBy(host: Kubectl, owner: string): Promise<number> {
  const pods = await host.list<LiveObject>("pods");
  return pods.filter(({ metadata }) => metadata.ownerReferences?.some(({ kind }) => kind === owner)).length;
}

function pausedReplicas({ metadata }: Workload): string | undefined {
  return metadata.annotations?.[REPLICAS];
}

function scale(host: Kubectl, { metadata }: Workload, replicas: number, note: string | null): Promise<string> {
  const patch = { metadata: { annotations: { [REPLICAS]: note } }, spec: { replicas } };
  return host.kubectl(["patch", "deployment", metadata.name, "--type=merge", `--patch=${JSON.stringify(patch)}`]);
}

function liftQuota(host: Kubectl): Promise<string> {
  return host.kubectl(["delete", "resourcequota", QUOTA, "--ignore-not-found"]);
}
