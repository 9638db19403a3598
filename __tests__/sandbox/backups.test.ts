/** The backup programs against real etcd and API servers. __tests__/boot/backups.test.ts runs them as pods. */
import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { EtcdClient } from "../../lib/keeper/backup/etcd-client";
import { firstRevision, startAtRevision } from "../../lib/keeper/backup/first-revision";
import { restore } from "../../lib/keeper/backup/restore";
import { type ClusterFacts, save } from "../../lib/keeper/backup/save";
import { requestSnapshot } from "../../lib/keeper/backup/vcluster-snapshots";
import { KubeApi, secretData, secretValue } from "../../lib/keeper/kube-api";
import { Processes, freePort, run } from "../../lib/sandbox/processes";
import { writeFiles } from "../support/folders";
import { TIMEOUT, toolPath, until } from "../support/sandbox";

jest.setTimeout(TIMEOUT);
const root = mkdtempSync(join(tmpdir(), "virtual-clusters-backups-"));
const processes = new Processes(join(root, "logs"));
const newFolder = () => mkdtempSync(join(root, "data-"));
afterAll(async () => {
  await processes.stop();
  rmSync(root, { recursive: true, force: true });
});

async function startEtcd({ size = 1, prepare = (_folder: string): unknown => undefined } = {}) {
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
  const start = async () => {
    const servers = members.map(({ name, folder, url, plainUrl, peerUrl }) => {
      prepare(folder);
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

function facts(more: Partial<ClusterFacts> = {}): ClusterFacts {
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

async function put(etcd: EtcdClient, values: Record<string, string | Buffer>) {
  for (const [key, value] of Object.entries(values)) await etcd.transact([{ put: key, value: Buffer.from(value) }]);
}

/** What etcd holds below /registry/, as etcd's own client reads it. */
async function contents(url: string) {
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

const backUp = async (etcd: EtcdClient, cluster: ClusterFacts) => buffer(await save(etcd, cluster));
const from = (file: Buffer, overwrite = false, name = "backup") => ({
  name,
  overwrite,
  open: async () => Readable.from([file]),
});
const edit = (file: Buffer, change: (lines: string[]) => string[]) =>
  gzipSync(change(String(gunzipSync(file)).split("\n")).join("\n"));

describe("with etcd", () => {
  const source = facts();
  let origin: Awaited<ReturnType<typeof startEtcd>>;
  let expected: Record<string, string>;
  let file: Buffer;

  beforeAll(async () => {
    origin = await startEtcd();
    await put(origin.etcd, {
      ...Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`/registry/configmaps/a/${i}`, randomBytes(200)])),
      ...Object.fromEntries([1, 2, 3, 4].map((i) => [`/registry/large/${i}`, randomBytes(1_500_000)])),
      '/registry/roles/ü "😀"\n': "odd name",
      "/registry/empty": "",
      "/registry/minions/old": "node",
    });
    const lease = await origin.etcd.grantLease(3600);
    await origin.etcd.transact([{ put: "/registry/events/a/b", value: Buffer.from("event"), lease }]);
    expected = await contents(origin.members[0].plainUrl);

    const stream = await save(origin.etcd, source);
    await put(origin.etcd, { "/registry/too-late": "new", "/registry/minions/old": "changed" });
    file = await buffer(stream);
  });

  /** A new etcd for one test. */
  async function target(values: Record<string, string> = {}) {
    const { etcd, members, stop } = await startEtcd();
    stops.push(stop);
    await put(etcd, values);
    return { etcd, contents: () => contents(members[0].plainUrl) };
  }
  const stops: (() => unknown)[] = [];
  afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

  test("a restore gives every key as it was when the backup began, and runs only once", async () => {
    const { etcd, contents } = await target();
    expect(await restore(etcd, facts(), from(file))).toBe("Restored 308 keys from backup.");
    expect(await contents()).toEqual(expected);

    await put(etcd, { "/registry/later": "kept" });
    const expired = { ...from(file), open: () => Promise.reject(new Error("expired")) };
    expect(await restore(etcd, facts(), expired)).toMatch(/Nothing was changed/);
    expect(await contents()).toEqual({ ...expected, "/registry/later": "kept" });
    expect(String(gunzipSync(await backUp(etcd, facts())))).not.toContain('"/virtual-clusters/');
  });

  test("format 1 stays readable", async () => {
    const { etcd, contents } = await target();
    const lines = [
      '{"format":"virtual-clusters/etcd","version":1,"cluster":"a","revision":7,"kubernetesVersion":"1.33",' +
        '"podCidr":"10.244.0.0/16","serviceCidr":"10.96.0.0/12","serviceAccountKey":"00","encryptionKeys":{}}',
      '{"key":"/registry/a","value":"b25l"}',
      '{"key":"/registry/b","value":"dHdv","expires":true}',
      '{"count":2}',
    ];
    await restore(etcd, facts(), from(gzipSync(`${lines.join("\n")}\n`)));
    expect(await contents()).toEqual({ "/registry/a": "one", "/registry/b": "two (leased)" });
  });

  test("a restore that cannot or may not succeed writes nothing", async () => {
    const { etcd } = await target({ "/registry/mine": "data" });
    const before = await etcd.revision();
    const flipped = Buffer.from(file);
    flipped[file.length >> 1] ^= 1;
    const locked = `{"key":"/registry/secrets/a/b","value":"${btoa(`k8s:enc:secretbox:v1:first:${"x".repeat(60)}`)}"}`;

    await expect(restore(etcd, facts(), from(file))).rejects.toThrow("the cluster has data");
    for (const [backup, cluster, message] of [
      [file.subarray(0, -20), facts(), "damaged"],
      [flipped, facts(), "damaged"],
      [Buffer.from("text"), facts(), "damaged"],
      [edit(file, (lines) => lines.slice(0, -2)), facts(), "breaks off"],
      [edit(file, (lines) => lines.toSpliced(5, 1)), facts(), "breaks off"],
      [
        edit(file, (lines) => lines.with(5, locked)),
        facts(),
        "None of the backup's keys decrypts /registry/secrets/a/b",
      ],
      [edit(file, (lines) => lines.slice(1)), facts(), "not a backup"],
      [edit(file, (lines) => lines.with(0, lines[0].replace('"version":1', '"version":2'))), facts(), "format 2"],
      [file, facts({ kubernetesVersion: "1.33" }), "of Kubernetes 1.34, and the cluster runs 1.33"],
      [file, facts({ kubernetesVersion: "1.36" }), "the cluster runs 1.36"],
      [file, facts({ serviceCidr: "10.64.0.0/16" }), "serviceCidr is 10.96.0.0/12"],
      [file, facts({ podCidr: "10.128.0.0/16" }), "podCidr is 10.244.0.0/16"],
      [file, source, "it has lost its volume"],
    ] as const) {
      await expect(restore(etcd, cluster, from(backup, true))).rejects.toThrow(message);
    }
    expect(await etcd.revision()).toBe(before);
  });

  test("overwriting keeps the running cluster's nodes and join tokens, and nothing else", async () => {
    const kept = { "/registry/minions/new": "node", "/registry/secrets/kube-system/bootstrap-token-abcdef": "token" };
    const { etcd, contents } = await target({ ...kept, "/registry/a": "1", "/registry/n": "2", "/registry/z": "3" });
    await restore(etcd, facts(), from(file, true));
    expect(await contents()).toEqual({ ...expected, ...kept, "/registry/minions/old": undefined });
  });

  /** Options whose second reading, the one that loads, stops near the end until `next` settles. */
  function stalling(next: () => Promise<unknown>) {
    async function* stalled() {
      yield file.subarray(0, -1000);
      await next();
      yield file.subarray(-1000);
    }
    const readings = [Readable.from([file]), Readable.from(stalled())];
    return { ...from(file), open: async () => readings.shift()! };
  }
  const halfLoaded = (etcd: EtcdClient) => until("some keys", () => etcd.get("/registry/configmaps/a/0"));

  test("an interrupted restore is not backed up, and the next run completes it", async () => {
    const { etcd, contents } = await target();
    await expect(backUp(etcd, facts())).rejects.toThrow("etcd is empty");
    const broken = stalling(() => halfLoaded(etcd).then(() => Promise.reject(new Error("connection lost"))));
    await expect(restore(etcd, facts(), broken)).rejects.toThrow("connection lost");
    await expect(backUp(etcd, facts())).rejects.toThrow("a restore is unfinished");

    await restore(etcd, facts(), from(file));
    expect(await contents()).toEqual(expected);
  });

  test("a restore that was thought dead cannot write after its successor", async () => {
    const { etcd, contents } = await target();
    const successor = halfLoaded(etcd)
      .then(() => restore(etcd, facts(), from(file)))
      .then(() => put(etcd, { "/registry/minions/old": "written by the API" }));
    const overtaken = stalling(() => successor);
    await expect(restore(etcd, facts(), overtaken)).rejects.toThrow("Another restore has taken over.");
    await successor;
    expect(await contents()).toEqual({ ...expected, "/registry/minions/old": "written by the API" });
  });

  test("three new members start above the old revision, agree, and keep their data on a restart", async () => {
    const first = firstRevision(new Date("2027-01-02T09:30:00Z"));
    const three = await startEtcd({ size: 3, prepare: (folder) => startAtRevision(folder, first) });
    stops.push(three.stop);
    await restore(three.etcd, source, from(file));
    const revision = await three.etcd.revision();
    expect(revision).toBeGreaterThan(first);
    // This error is what makes a watcher of the old etcd list everything again.
    await expect(three.etcd.entries(await origin.etcd.revision()).next()).rejects.toThrow("has been compacted");

    await three.stop();
    stops.push(await three.start());
    for (const { url, plainUrl } of three.members) {
      const member = await EtcdClient.connect([url], { rejectUnauthorized: false });
      expect(await member.revision()).toBe(revision);
      expect(await contents(plainUrl)).toEqual(expected);
    }
  });
});

describe("with an API server", () => {
  async function startApi(etcdUrl: string, { encryptionKeys }: ClusterFacts) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const providers = [{ secretbox: { keys: [{ name: "first", secret: encryptionKeys.first }] } }];
    const token = randomBytes(16).toString("hex");
    const folder = writeFiles(newFolder(), {
      key: privateKey.export({ type: "sec1", format: "pem" }),
      tokens: `${token},test,test,system:masters\n`,
      encryption: {
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "EncryptionConfiguration",
        resources: [{ resources: ["secrets"], providers }],
      },
    });
    const port = await freePort();
    const ca = () => readFileSync(join(folder, "apiserver.crt"), "utf8");
    const api = new KubeApi(() => ({ server: `https://127.0.0.1:${port}`, ca: ca(), token }));
    const server = processes.start("api", [
      await toolPath("kubernetes", "kube-apiserver"),
      `--etcd-servers=${etcdUrl}`,
      `--secure-port=${port}`,
      `--cert-dir=${folder}`,
      `--token-auth-file=${folder}/tokens`,
      `--encryption-provider-config=${folder}/encryption`,
      `--service-account-key-file=${folder}/key`,
      `--service-account-signing-key-file=${folder}/key`,
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-cluster-ip-range=10.96.0.0/12",
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
    ]);
    await server.ready(() => api.get("/api/v1/namespaces/default"));
    return { api, stop: server.stop };
  }

  const SECRETS = "/api/v1/namespaces/default/secrets";
  let api: KubeApi;
  let before: any[];

  beforeAll(async () => {
    const [source, target] = [facts(), facts()];
    const [old, fresh] = await Promise.all([startEtcd(), startEtcd()]);
    const first = await startApi(old.members[0].plainUrl, source);
    before = [
      await first.api.create(SECRETS, { metadata: { name: "plain" }, data: secretData({ token: "hunter2" }) }),
      await first.api.create(SECRETS, {
        metadata: { name: "signed", annotations: { "kubernetes.io/service-account.name": "robot" } },
        type: "kubernetes.io/service-account-token",
        immutable: false,
        data: secretData({ "ca.crt": "c".repeat(20_000), token: "of the old cluster", zone: "after" }),
      }),
    ];
    const file = await backUp(old.etcd, source);
    await first.stop();
    await restore(fresh.etcd, target, from(file));
    ({ api } = await startApi(fresh.members[0].plainUrl, target));
  });

  const apartFromRevision = (secret) => ({ ...secret, metadata: { ...secret.metadata, resourceVersion: undefined } });

  test("a cluster that has only its own key reads the restored Secrets", async () => {
    expect(apartFromRevision(await api.get(`${SECRETS}/plain`))).toEqual(apartFromRevision(before[0]));
  });

  test("a token that the old cluster signed is taken out, to be signed anew", async () => {
    const expected = { ...before[1], data: { ...before[1].data, token: undefined } };
    expect(apartFromRevision(await api.get(`${SECRETS}/signed`))).toEqual(apartFromRevision(expected));
  });

  describe("as the host of a vCluster, whose controller the test plays", () => {
    const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
    const store = { bucketName: "store", region: "eu-west-1" };

    async function answer(status: object) {
      const settings = {
        version: 1,
        cluster: "default",
        store,
        extension: ".tar.gz",
        engine: { release: "r" },
      } as const;
      const outcome = requestSnapshot(api, settings, { accessKeyId: "id", secretAccessKey: "key", sessionToken: "t" });
      const { metadata, data } = await until("a request", async () => {
        const requests = await api.list<any>(CONFIG_MAPS, { labelSelector: "vcluster.loft.sh/snapshot-request" });
        return requests.find((it) => !JSON.parse(it.data.snapshotRequest).status);
      });
      const request = JSON.parse(data.snapshotRequest);
      const options = JSON.parse(secretValue(await api.get(`${SECRETS}/${metadata.name}`), "snapshotOptions")!);
      const snapshotRequest = JSON.stringify({ ...request, status });
      await api.merge(`${CONFIG_MAPS}/${metadata.name}`, { data: { snapshotRequest } });
      return { key: await outcome, request, options };
    }

    test("a snapshot is requested into the cluster's own prefix", async () => {
      const { key, request, options } = await answer({ phase: "Completed" });
      expect(key).toMatch(/^default\/\d{8}T\d{6}Z\.tar\.gz$/);
      expect(request.spec.url).toBe(`s3://store/${key}`);
      const credentials = { "access-key-id": "id", "secret-access-key": "key", "session-token": "t" };
      expect(options).toEqual({ type: "s3", s3: { bucket: "store", key, region: "eu-west-1", ...credentials } });
    });

    test("its failure is the backup's", async () => {
      await expect(answer({ phase: "Failed", error: { message: "no space" } })).rejects.toThrow("Failed. no space");
    });
  });
});
