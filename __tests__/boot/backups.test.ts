/** The runbooks of docs/backups.md, one after another on one cluster. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { GetBucketVersioningCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { TerraformOutput } from "cdktf";
import { BackupStore, ControlPlane, HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { expectAlertsFor } from "../support/alerts";
import { type TestCluster, useBootedSandbox } from "../support/boot";
import { definitionOf } from "../support/custom-resources";
import { deployedRole } from "../support/iam";
import { CLI, type Deployment, until } from "../support/sandbox";
import { WITHOUT_CONTROLLERS, WatchedCluster } from "../support/watched";

const sandbox = useBootedSandbox();
const BUCKET = "backups";

const clusterWith = (props: object) => (stack) => {
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform", backupStore: { bucketName: BUCKET } });
  const cluster = new VirtualCluster(stack, "payments", { host, ...WITHOUT_CONTROLLERS, ...props });
  new TerraformOutput(stack, "name", { value: cluster.clusterName });
};

let store: Deployment;
let stack: Deployment;
let name: string;
let watched: WatchedCluster;
let cluster: TestCluster;

const note = async () => (await cluster.get("configmap", "note")).data.text;
const setNote = (text: string) =>
  cluster.kubectl("patch", "configmap", "note", "--patch", JSON.stringify({ data: { text } }));
const revision = async () => BigInt((await cluster.get("configmap", "note")).metadata.resourceVersion);

const widgets = definitionOf("example.com/v1", "Widget");

beforeAll(async () => {
  store = sandbox.stack((it) => new BackupStore(it, "store", { bucketName: BUCKET }), "store");
  stack = sandbox.stack(
    clusterWith({
      backupIntervalMinutes: 1,
      controlPlane: ControlPlane.nested({ metrics: { prometheusNamespace: "a" } }),
    }),
  );
  await Promise.all([store.apply(), stack.apply()]);
  ({ name } = await stack.outputs());
  watched = new WatchedCluster(sandbox, name);
  cluster = (await watched.signIn()).tenant;

  await cluster.apply(
    widgets,
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "note" }, data: { text: "first" } },
    { apiVersion: "v1", kind: "Secret", metadata: { name: "password" }, stringData: { password: "hunter2" } },
    { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "robot" } },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "robot", annotations: { "kubernetes.io/service-account.name": "robot" } },
      type: "kubernetes.io/service-account-token",
    },
  );
  await cluster.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com");
  await cluster.apply({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "blue" }, size: 3 });
});

test("a running cluster is rolled back, by a second run if the first is killed", async () => {
  const backup = await watched.backUp();
  await setNote("second");
  await cluster.kubectl("delete", "secret", "password");
  const before = await revision();
  const restore = (from: string, ...flags: string[]) => ["restore", name, "--from", from, ...flags];

  await expect(sandbox.cli(restore(backup))).rejects.toThrow("Add --yes");
  const broken = "other/20200101T000000Z.jsonl.gz";
  await expect(sandbox.cli(restore(broken, "--yes"))).rejects.toThrow("holds no backup");
  await sandbox.client(S3Client).send(new PutObjectCommand({ Bucket: BUCKET, Key: broken, Body: "text" }));
  await expect(sandbox.cli(restore(broken, "--yes"))).rejects.toThrow(/damaged[^]*Nothing was changed/);
  expect(await note()).toBe("second");

  const [program, ...args] = [...sandbox.record.commandPrefix, process.execPath, CLI, ...restore(backup, "--yes")];
  const first = spawn(program, args, { env: sandbox.env, stdio: "ignore", detached: true });
  const ended = once(first, "exit");
  await until("the pause", () => watched.onHost("get", "resourcequota", "--output=jsonpath={.items[*].status.hard}"));
  process.kill(-first.pid!, "SIGKILL");
  await ended;
  // As a deploy would.
  await watched.onHost("scale", "deployment", "api-server", "--replicas=1");
  await until("the API to be held back", async () => {
    const { status } = await sandbox.get("--namespace", name, "deployment", "api-server");
    return status.conditions.some(({ message }) => message.includes("exceeded quota: restoring"));
  });

  const result = JSON.parse(await sandbox.cli(restore(backup, "--yes", "--json")));
  expect(result).toEqual({ cluster: name, restored: backup, previous: expect.stringContaining(`${name}/`) });
  cluster = (await watched.signIn()).tenant;
  expect(await note()).toBe("first");
  expect(atob((await cluster.get("secret", "password")).data.password)).toBe("hunter2");
  expect(await revision()).toBeGreaterThan(before);
});

test("backups are taken on schedule, and status shows the last", async () => {
  await until("a scheduled backup", async () => {
    const { items } = await sandbox.get("--namespace", name, "jobs");
    return items.some(({ metadata, status }) => /^backup-\d+$/.test(metadata.name) && status.succeeded);
  });
  const last = await until("status to know", async () => {
    const report = await sandbox.cli(["status", name, "--json"]).catch((error) => error.cause.stdout);
    return JSON.parse(report).checks.find((it) => it.subject === "last backup" && it.state === "ok" && it.lastSuccess);
  });
  expect(last.summary).toMatch(/ ago, at /);
});

test("an etcd that has lost its volume never starts empty, sets off the alert, and one restore brings it back", async () => {
  await setNote("third");
  const before = await revision();
  const backup = await watched.backUp();
  await watched.loseVolume("etcd-0");
  await watched.reports(/problem +etcd-0 .*will not start an empty cluster.*virtual-clusters restore/);
  await expectAlertsFor(watched, "etcd-0", sandbox.folder());
  await expect(watched.backUp()).rejects.toThrow("etcd");
  await sandbox.cli(["restore", name, "--from", backup, "--yes"]);

  // Watchers of the old etcd are told to list again.
  expect(await until("the API, with the old kubeconfig", () => note().catch(() => false))).toBe("third");
  expect(await revision()).toBeGreaterThan(before);
  const watch = await cluster.kubectl(
    "get",
    "--raw",
    `/api/v1/configmaps?watch=1&timeoutSeconds=20&resourceVersion=${before}`,
  );
  expect(JSON.parse(watch)).toMatchObject({ type: "ERROR", object: { code: 410 } });
});

describe("after a backup, a destroy and a restore", () => {
  /** What a running cluster makes for itself. */
  const OWN = /^(Event|Lease|ComponentStatus)\/|\/bootstrap-token-|\/extension-apiserver-authentication$/;
  async function everything() {
    const kinds = (await cluster.kubectl("api-resources", "--verbs=list", "--output=name")).trim().split("\n");
    const { items } = await cluster.get(kinds.join(), "--all-namespaces");
    const named = items.map((it) => [`${it.kind}/${it.metadata.namespace ?? ""}/${it.metadata.name}`, it]);
    return Object.fromEntries<any>(named.filter(([key]) => !OWN.test(key)));
  }
  let before: Record<string, any>;
  let restoreFrom: string;

  beforeAll(async () => {
    await setNote("fourth");
    before = await everything();
    await watched.backUp();
    await stack.destroy();
    restoreFrom = JSON.parse(await sandbox.cli(["backup", name, "--list", "--bucket", BUCKET, "--json"])).at(-1).name;
    await stack.synth(clusterWith({ restoreFrom })).apply();
    cluster = (await watched.signIn()).tenant;
  });

  test("every object is back, Secrets included, under a new CA and a new key", async () => {
    const after = await everything();
    const uids = (objects: object) =>
      Object.fromEntries(Object.entries(objects).map(([key, it]) => [key, it.metadata.uid]));
    expect(Object.keys(before).length).toBeGreaterThan(200);
    expect(uids(after)).toMatchObject(uids(before));
    for (const key of [
      "Secret/default/password",
      "ConfigMap/default/note",
      "Service/default/web",
      "Widget/default/blue",
    ]) {
      expect(after[key]).toEqual({
        ...before[key],
        metadata: { ...before[key].metadata, resourceVersion: expect.any(String) },
      });
    }
    // The new controller manager first waits out the lease of the old.
    await until("the new CA to reach pods", async () => {
      const { data } = await cluster.get("configmap", "kube-root-ca.crt");
      return data["ca.crt"] !== before["ConfigMap/default/kube-root-ca.crt"].data["ca.crt"];
    });
  });

  test("a service account's token Secret is signed anew, and works", async () => {
    const token = await until("a token", async () => (await cluster.get("secret", "robot")).data.token);
    expect(token).not.toBe(before["Secret/default/robot"].data.token);
    expect(await cluster.kubectl("auth", "whoami", "--token", atob(token))).toContain(
      "system:serviceaccount:default:robot",
    );
  });

  test("neither a restart nor a later deploy restores again", async () => {
    await setNote("fifth");
    expect(await stack.plan()).toEqual([]);
    await watched.onHost("delete", "pod", "etcd-0");
    await watched.onHost("delete", "job", "--selector", "app.kubernetes.io/name=restore");
    await stack.apply();
    expect(await watched.onHost("logs", "--selector", "app.kubernetes.io/name=restore")).toContain(
      "Nothing was changed.",
    );
    expect(await until("the API", () => note().catch(() => false))).toBe("fifth");
  });

  test("a cluster writes only its own backups, deletes none, and reads no other's", async () => {
    const roleOf = async (account: string) => {
      const associations = await stack.state("aws_eks_pod_identity_association");
      return deployedRole(
        sandbox,
        associations.find(({ values }) => values.service_account === account).values.role_arn,
      );
    };
    const [backup, restore] = await Promise.all(["backup", "restore"].map(roleOf));
    const newest = `_newest/${name}.jsonl.gz`;
    const keys = [
      restoreFrom,
      `${name}/next`,
      `${name}-2/next`,
      `_restores/${name}`,
      "_restores/other",
      newest,
      "_newest/other.jsonl.gz",
    ];
    const calls = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:DeleteObjectVersion"].flatMap((action) =>
      keys.map((key) => ({ action, resource: `arn:aws:s3:::${BUCKET}/${key}` })),
    );
    const on = (action: string, key: string) => `s3:${action} on arn:aws:s3:::${BUCKET}/${key}`;
    expect(await backup.allowed(calls)).toEqual([
      on("GetObject", restoreFrom),
      on("GetObject", `${name}/next`),
      on("GetObject", `_restores/${name}`),
      on("PutObject", restoreFrom),
      on("PutObject", `${name}/next`),
      on("PutObject", newest),
    ]);
    expect(await restore.allowed(calls)).toEqual([on("GetObject", restoreFrom)]);
  });
});

test("an engine that has a tool for restores is restored by it", async () => {
  const { metadata, spec } = await sandbox.get("--namespace", name, "cronjob", "backup");
  const variable = spec.jobTemplate.spec.template.spec.containers[0].env.find((it) => it.name === "BACKUP_SETTINGS");
  variable.value = JSON.stringify({ ...JSON.parse(variable.value), restoreCommand: ["engine", "restore"] });
  const copy = {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: metadata.name },
    spec: { ...spec, suspend: true },
  };
  await sandbox.kubectl("create", "namespace", "other");
  await sandbox.run(["kubectl", "create", "--namespace=other", "--filename=-"], { input: JSON.stringify(copy) });

  const [{ name: backup }] = JSON.parse(await sandbox.cli(["backup", name, "--list", "--json"]));
  const restore = (env = {}) =>
    sandbox.cli(["restore", "other", "--from", backup, "--yes", "--no-backup-first"], { env });
  await expect(restore()).rejects.toThrow("restored by engine, which could not be run");
  const folder = sandbox.folder();
  writeFileSync(join(folder, "engine"), '#!/bin/sh\necho "called with $*"; exit 3\n', { mode: 0o755 });
  await expect(restore({ PATH: `${folder}:${sandbox.env.PATH}` })).rejects.toThrow(
    `called with restore s3://${BUCKET}/${backup}?region=us-east-1\nvirtual-clusters: engine failed.`,
  );
});

test("the newest backup has a copy, which no rule of the store expires", async () => {
  const read = async (Key: string) =>
    (await sandbox.client(S3Client).send(new GetObjectCommand({ Bucket: BUCKET, Key }))).Body!.transformToString(
      "base64",
    );
  const [backup, copy] = [await watched.backUp(), `_newest/${name}.jsonl.gz`];
  expect(await read(copy)).toBe(await read(backup));
  const { Rules } = await sandbox.aws("s3api", "get-bucket-lifecycle-configuration", `--bucket=${BUCKET}`);
  const expires = (key: string) => Rules.some((it) => it.Expiration?.Days && key.startsWith(it.Filter.Prefix ?? ""));
  expect([backup, copy].map(expires)).toEqual([true, false]);
});

test("the store is versioned, does not drift, and cannot be destroyed with backups in it", async () => {
  const versioning = await sandbox.client(S3Client).send(new GetBucketVersioningCommand({ Bucket: BUCKET }));
  expect(versioning.Status).toBe("Enabled");
  expect(await store.plan()).toEqual([]);
  await expect(store.destroy()).rejects.toThrow("BucketNotEmpty");
});
