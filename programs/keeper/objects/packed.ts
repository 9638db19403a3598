import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import type { KubernetesObject } from "../../../lib/contracts/objects";

/** The file is read now: when it changes, it is for the next pod. The objects are unpacked only while they are needed. */
export function packedObjects(file: string): () => KubernetesObject[] {
  const packed = Buffer.from(readFileSync(file, "utf8"), "base64");
  return () => JSON.parse(gunzipSync(packed).toString()) as KubernetesObject[];
}
