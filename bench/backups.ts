// How the time of a backup grows with the data, on the etcd that clusters run (Go).
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { DEFAULT_KUBERNETES_VERSION } from "../lib/contracts/versions";
import { type ClusterFacts, save } from "../programs/keeper/backup/save";
import { fromSource } from "../programs/sandbox/boot/programs";
import { Processes, freePort } from "../programs/sandbox/processes";
import { EtcdClient } from "../programs/shared/etcd/client";
import { scratch } from "./measure";

const ROUNDS = 3;
const BATCH = 100;
const FACTS: ClusterFacts = {
  cluster: "bench",
  kubernetesVersion: DEFAULT_KUBERNETES_VERSION,
  podCidr: "",
  serviceCidr: "",
  serviceAccountKey: "",
  encryptionKeys: {},
};

/** The median seconds of a backup at each size. The objects have 1 kB, and all are of one kind in one namespace. */
export async function measureBackups(sizes: readonly number[]): Promise<number[]> {
  const { etcd: program } = await fromSource(DEFAULT_KUBERNETES_VERSION, {});
  const processes = new Processes(scratch);
  const [url, peer] = [`https://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const connect = (): Promise<EtcdClient> => EtcdClient.connect([url], { rejectUnauthorized: false });
  try {
    const addresses = [`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`, `--listen-peer-urls=${peer}`];
    await processes
      .start("etcd", [program, `--data-dir=${join(scratch, "etcd")}`, "--auto-tls", ...addresses])
      .ready(connect);
    const etcd = await connect();
    const medians: number[] = [];
    let count = 0;
    for (const size of sizes) {
      for (; count < size; count += BATCH) await etcd.transact(Array.from({ length: BATCH }, randomObject));
      const seconds: number[] = [];
      while (seconds.length < ROUNDS) {
        const start = performance.now();
        await finished((await save(etcd, FACTS)).resume());
        seconds.push((performance.now() - start) / 1000);
      }
      medians.push(seconds.toSorted((a, b) => a - b)[ROUNDS >> 1]!);
    }
    return medians;
  } finally {
    await processes.stop();
  }
}

function randomObject(): { put: string; value: Buffer } {
  const hex = (bytes: number): string => randomBytes(bytes).toString("hex");
  return { put: `/registry/configmaps/default/${hex(8)}`, value: Buffer.from(hex(250).padEnd(1000, ".")) };
}
