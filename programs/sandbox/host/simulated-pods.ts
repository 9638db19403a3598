import type { ApiPlacement, PodRuntime } from "../runtime";
import { boundTo, type Claim, CLAIMS, volumeNameFor, VOLUMES } from "./claims";
import type { KubeClient, KubeObject } from "./client";

const NODE = "simulated";

interface Reference {
  readonly name?: string;
  readonly secretName?: string;
  readonly optional?: boolean;
}

interface Pod extends KubeObject {
  readonly spec: {
    readonly nodeName?: string;
    readonly restartPolicy: string;
    readonly containers: readonly { name: string; image: string }[];
    readonly volumes?: readonly { secret?: Reference; configMap?: Reference }[];
  };
  readonly status: { readonly phase: string };
}

/** No simulated pod can answer a webhook, so calling one would refuse every object that it covers. */
export const WITHOUT_WEBHOOKS: ApiPlacement = {
  apiServerFlags: ["--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook"],
};

export const simulatedPods: PodRuntime = {
  notice: "Pods are only simulated: the API admits them and they report Ready, but no container runs.",
  prepare: async () => WITHOUT_WEBHOOKS,
  start: ({ host, processes }) => simulatePods(host.client, processes.signal),
};

/** Plays the scheduler, the kubelet and the volume provisioner of a cluster, as far as its API can tell. */
export async function simulatePods(client: KubeClient, signal: AbortSignal): Promise<void> {
  await client.call("POST", "/api/v1/nodes", { metadata: { name: NODE } });
  let addresses = 0;
  const nextAddress = (): string => `10.100.${128 + ((++addresses >> 8) % 48)}.${addresses & 255}`;

  // A step fails when the object has changed or gone meanwhile; the next event then brings it here again.
  const step = (pod: Pod): void => void advance(pod).catch(() => undefined);
  async function advance(pod: Pod): Promise<void> {
    const { name, namespace, uid, deletionTimestamp } = pod.metadata;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (deletionTimestamp) {
      await client.call("DELETE", path, { gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (!pod.spec.nodeName) {
      await client.call("POST", `${path}/binding`, { metadata: { name }, target: { name: NODE } });
    } else if (pod.status.phase === "Pending") {
      if (await canMountVolumes(client, pod)) {
        await client.call("PATCH", `${path}/status`, { status: startedStatus(pod, nextAddress()) });
      } else {
        setTimeout(() => void client.call<Pod>("GET", path).then(step, () => undefined), 1000).unref();
      }
    }
  }
  client.watch<Pod>("/api/v1/pods", signal, (pod, deleted) => deleted || step(pod));

  client.watch<Claim>(CLAIMS, signal, (claim, deleted) => {
    const volume = volumeNameFor(claim);
    if (deleted) void client.call("DELETE", `${VOLUMES}/${volume}`).catch(() => undefined);
    else if (!claim.spec.volumeName) void provision(client, volume, claim).catch(() => undefined);
  });
}

/** Like a kubelet, start no pod until the Secrets and ConfigMaps that it mounts exist. */
async function canMountVolumes(client: KubeClient, { metadata, spec }: Pod): Promise<boolean> {
  for (const { secret, configMap } of spec.volumes ?? []) {
    const source = secret ?? configMap;
    if (!source || source.optional) continue;
    const object = secret ? `secrets/${secret.secretName}` : `configmaps/${source.name}`;
    if (!(await client.exists(`/api/v1/namespaces/${metadata.namespace}/${object}`))) return false;
  }
  return true;
}

/** A pod that is meant to end, such as a Job's, succeeds at once. */
function startedStatus({ spec }: Pod, podIP: string): object {
  const time = new Date().toISOString().replace(/\.\d+/, "");
  const ready = spec.restartPolicy === "Always";
  const state = ready
    ? { running: { startedAt: time } }
    : { terminated: { exitCode: 0, reason: "Completed", startedAt: time, finishedAt: time } };
  const condition = (type: string, holds: boolean): object => ({
    type,
    status: holds ? "True" : "False",
    lastTransitionTime: time,
  });
  return {
    phase: ready ? "Running" : "Succeeded",
    startTime: time,
    podIP,
    podIPs: [{ ip: podIP }],
    conditions: [
      ...["PodScheduled", "Initialized"].map((type) => condition(type, true)),
      ...["ContainersReady", "Ready"].map((type) => condition(type, ready)),
    ],
    containerStatuses: spec.containers.map(({ name, image }) => ({ name, image, ready, started: ready, state })),
  };
}

async function provision(client: KubeClient, volume: string, claim: Claim): Promise<void> {
  const { metadata } = claim;
  const spec = { ...boundTo(claim), csi: { driver: "simulated", volumeHandle: volume } };
  await client.call("POST", VOLUMES, { metadata: { name: volume }, spec });
  // Naming the volume binds the claim now, not at the binder's next round.
  const path = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}`;
  await client.call("PATCH", path, { spec: { volumeName: volume } });
}
