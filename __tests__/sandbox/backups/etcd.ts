/** Real etcd servers, and backups of them. They end with the test file. */
import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { EtcdClient } from "../../../programs/shared/etcd/client";
import { type ClusterFacts, save } from "../../../programs/keeper/backup/save";
import { Processes, freePort, run } from "../../../programs/sandbox/processes";
import { toolPath } from "../../support/sandbox";

const root = mkdtempSync(join(tmpdir(), "virtual-clusters-backups-"));
export const processes = new Processes(join(root, "logs"));
export const newFolder = () => mkdtempSync(join(root, "data-"));
afterAll(async () => {
  await processes.stop();
  rmSync(root, { recursive: true, force: true });
});

export async function startEtcd({ size = 1, prepare = (_folder: string): unknown => undefined } = {}) {
  const program = await toolPath("kubernetes", "etcd");
  const address = async (scheme: string) => `${scheme}://127.0.0.1:${await freePort()}`;
  const members = await Promise.all(
    Array.from({ length: size }, async (_, index) => ({
      name: `etcd-${index}`,
      folder: newFolder(),
      url: await address("https"),
      plainUrl: await address("http"),
      peerUrl: await address("http"),
    })),
  );
  const connect = (url: string) => EtcdClient.connect([url], { rejectUnauthorized: false });
  for (const { folder } of members) prepare(folder);
  const start = async () => {
    const servers = members.map(({ name, folder, url, plainUrl, peerUrl }) => {
      const flags = [
        `--name=${name}`,
        `--data-dir=${folder}`,
        "--auto-tls",
        `--listen-client-urls=${url},${plainUrl}`,
        `--advertise-client-urls=${url}`,
        `--listen-peer-urls=${peerUrl}`,
        `--initial-advertise-peer-urls=${peerUrl}`,
        `--initial-cluster=${members.map((it) => `${it.name}=${it.peerUrl}`)}`,
      ];
      return processes.start(name, [program, ...flags], { ETCD_UNSUPPORTED_ARCH: process.arch });
    });
    await Promise.all(servers.map((server, index) => server.ready(() => connect(members[index].url))));
    return () => Promise.all(servers.map((server) => server.stop()));
  };
  const stop = await start();
  return { etcd: await connect(members[0].url), members, stop, start };
}

export function facts(more: Partial<ClusterFacts> = {}): ClusterFacts {
  return {
    cluster: "payments",
    kubernetesVersion: "1.34",
    podCidr: "10.244.0.0/16",
    serviceCidr: "10.96.0.0/12",
    serviceAccountKey: randomBytes(32).toString("hex"),
    encryptionKeys: { first: randomBytes(32).toString("base64") },
    ...more,
  };
}

export async function put(etcd: EtcdClient, values: Record<string, string | Buffer>) {
  for (const [key, value] of Object.entries(values)) await etcd.transact([{ put: key, value: Buffer.from(value) }]);
}

/** What etcd holds below /registry/, as etcd's own client reads it. */
export async function contents(url: string) {
  const etcdctl = await toolPath("kubernetes", "etcdctl");
  const { kvs = [] } = JSON.parse(
    await run([etcdctl, `--endpoints=${url}`, "get", "--prefix", "/registry/", "-wjson"]),
  );
  const decode = (text = "") => (text.length > 100 ? createHash("sha256").update(text).digest("hex") : atob(text));
  return Object.fromEntries(
    kvs.map(({ key, value, lease }) => [
      String(Buffer.from(key, "base64")),
      decode(value) + (lease ? " (leased)" : ""),
    ]),
  );
}

export const backUp = async (etcd: EtcdClient, cluster: ClusterFacts) => buffer(await save(etcd, cluster));
export const from = (file: Buffer, overwrite = false, name = "backup") => ({
  name,
  overwrite,
  open: async () => Readable.from([file]),
});
