// Plays csi-provisioner: it has the driver make a volume for each claim, and delete those released under `Delete`.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import {
  awaitsDeletion,
  boundTo,
  type Claim,
  CLAIMS,
  type PersistentVolume,
  PROVISIONED_BY,
  selectedNode,
  volumeNameFor,
  VOLUMES,
} from "../../../host/claims";
import type { KubeObject } from "../../../host/client";
import { connectToApi } from "../connection";
import { healthy, serveProbes } from "../health";
import { program } from "../program";
import type { NewVolume, Volume } from "./ebs-driver";
import { takeLease } from "./lease";
import { NODES } from "./nodes";
import { forEachWatched, unless } from "./watched";

const DRIVER = "ebs.csi.aws.com";
const ZONE = "topology.kubernetes.io/zone";
const GIB_PER_UNIT: Record<string, number> = { Mi: 2 ** -10, Gi: 1, Ti: 2 ** 10 };

interface StorageClass {
  readonly parameters?: Readonly<Record<string, string>>;
  readonly reclaimPolicy: string;
  readonly volumeBindingMode: string;
}

const FLAGS = {
  "csi-address": "",
  kubeconfig: "",
  "leader-election": false,
  "leader-election-namespace": "",
  "http-endpoint": "",
  timeout: "10s",
  "default-fstype": "",
  "extra-create-metadata": false,
};

program(FLAGS, async (flags) => {
  const api = connectToApi(flags.kubeconfig);
  await takeLease(api, DRIVER.replaceAll(".", "-"), flags["leader-election-namespace"]);

  async function driver(path: "/create" | "/delete", body: NewVolume | Pick<Volume, "id">): Promise<Volume> {
    const call = request({ socketPath: flags["csi-address"], method: "POST", path }).end(JSON.stringify(body));
    const [response] = (await once(call, "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(await text(response));
    return JSON.parse(await text(response)) as Volume;
  }

  forEachWatched<Claim>(api, CLAIMS, async (claim) => {
    const { metadata, spec } = claim;
    const isOurs = metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] === DRIVER;
    if (!isOurs || spec.volumeName || metadata.deletionTimestamp) return;
    const classPath = `/apis/storage.k8s.io/v1/storageclasses/${spec.storageClassName}`;
    const { parameters = {}, reclaimPolicy, volumeBindingMode } = await api.call<StorageClass>("GET", classPath);
    const node = selectedNode(claim);
    if (volumeBindingMode !== "Immediate" && !node) return;

    const name = volumeNameFor(claim);
    const [, amount, unit = ""] = /^(\d+)(\w*)$/.exec(spec.resources.requests.storage) ?? [];
    const sizeGiB = Math.ceil(Number(amount) * (GIB_PER_UNIT[unit] ?? 1));
    const made = { "pv/name": name, "pvc/name": metadata.name, "pvc/namespace": metadata.namespace };
    const tags = Object.entries(made).map(([key, value]) => [`kubernetes.io/created-for/${key}`, value]);
    const { id, zone } = await driver("/create", {
      name,
      sizeGiB,
      parameters,
      zone: node && (await api.call<KubeObject>("GET", `${NODES}/${node}`)).metadata.labels?.[ZONE],
      tags: flags["extra-create-metadata"] ? Object.fromEntries(tags) : {},
    });
    const inZone = { matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] };
    const volume = {
      metadata: { name, annotations: { [PROVISIONED_BY]: DRIVER } },
      spec: {
        ...boundTo(claim),
        capacity: { storage: `${sizeGiB}Gi` },
        csi: { driver: DRIVER, volumeHandle: id, fsType: flags["default-fstype"] },
        nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
        persistentVolumeReclaimPolicy: reclaimPolicy,
      },
    };
    await api.call("POST", VOLUMES, volume).catch(unless(409));
  });

  forEachWatched<PersistentVolume>(api, VOLUMES, async (volume) => {
    const { metadata, spec } = volume;
    const isOurs = metadata.annotations?.[PROVISIONED_BY] === DRIVER;
    if (!isOurs || !spec.csi || !awaitsDeletion(volume)) return;
    await driver("/delete", { id: spec.csi.volumeHandle });
    await api.call("DELETE", `${VOLUMES}/${metadata.name}`).catch(unless(404));
  });
  await serveProbes(flags["http-endpoint"], { "/healthz/leader-election": healthy });
});
