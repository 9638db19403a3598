/** Cuts a backup's ties to what its cluster has in AWS, for a restore into another cluster. The original may still run. */
import { randomUUID } from "node:crypto";
import type { KeyValue } from "../../shared/etcd/client";
import { OF_NODES } from "./keys";
import { contentAt, editField, editObject } from "./protobuf";

/** What is put before a volume's id, so that no driver finds it. */
const ORIGINAL = "original:";
const LEFT_OUT = [...OF_NODES, "/registry/volumeattachments/"];

/** Protobuf's numbers for fields of `Service` and `PersistentVolume`. */
const SERVICE = { uid: [1, 5], type: [2, 4], status: [3] };
const VOLUME = { handle: [2, 2, 22, 2], inTreeId: [2, 2, 2, 1], reclaimPolicy: [2, 5] };

/** Gives `undefined` for what a copy must not have at all. */
export function forCopy(entry: KeyValue): KeyValue | undefined {
  const { key, value } = entry;
  if (LEFT_OUT.some((prefix) => key.startsWith(prefix))) return undefined;
  if (key.startsWith("/registry/services/specs/")) return { ...entry, value: editObject(value, withOwnBalancer) };
  if (key.startsWith("/registry/persistentvolumes/")) return { ...entry, value: editObject(value, withoutVolume) };
  return entry;
}

/** The cloud controller names a load balancer after its Service's UID. */
function withOwnBalancer(service: Buffer): Buffer {
  if (String(contentAt(service, ...SERVICE.type)) !== "LoadBalancer") return service;
  const renamed = editField(service, SERVICE.uid, () => Buffer.from(randomUUID()));
  return editField(renamed, SERVICE.status, () => undefined);
}

function withoutVolume(volume: Buffer): Buffer {
  const retained = editField(volume, VOLUME.reclaimPolicy, () => Buffer.from("Retain"));
  return [VOLUME.handle, VOLUME.inTreeId].reduce(
    (message, path) => editField(message, path, (id) => Buffer.concat([Buffer.from(ORIGINAL), id])),
    retained,
  );
}
