/** The years of two clusters in a few minutes. The tests are steps, in order, since each deploy takes a minute. */
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AutoScalingClient, SetDesiredCapacityCommand } from "@aws-sdk/client-auto-scaling";
import { Fn, TerraformOutput } from "cdktf";
import { Certificates, ControlPlane, HostCluster, type KeyPair, Network, VirtualCluster } from "cdktf-virtual-clusters";
import { type TestCluster, TOOLBOX_IMAGE, useBootedSandbox } from "../support/boot";
import { keyPair, putKeyPair } from "../support/certificates";
import { hostPods, withoutLeaderAndServer } from "../support/failover";
import { writeFiles } from "../support/folders";
import { type Deployment, until } from "../support/sandbox";
import { sharedPath } from "../support/shared";
import { call, steadily, type Target } from "../support/traffic";
import { TUNNEL_CHECKS } from "../support/tunnel-checks";
import { installWebhook, WEBHOOK_PODS, writingThrough } from "../support/webhook";

const sandbox = useBootedSandbox();

interface Cluster {
  namespace: string;
  hostname: string;
  group: string;
  kubeconfigCommand: string;
}

/** The company's root and intermediate, and under those the CA that it supplies. */
let root: KeyPair, company: KeyPair, supplied: KeyPair;
let deployment: Deployment;
const namespaces: Record<string, string> = {};
let steady: Cluster, renewing: Cluster, tenant: TestCluster, admin: Target;
let shortLived: Promise<Record<string, X509Certificate>>;
let renewalProbe: ReturnType<typeof steadily>;

const code = (kubernetesVersion: "1.36" | "1.37") => (stack) => {
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const common = {
    host,
    network: new Network(stack, "network"),
    cloudController: false,
    ebsCsi: false,
    autoscaler: false,
  };
  const clusters = {
    steady: new VirtualCluster(stack, "steady", {
      ...common,
      kubernetesVersion,
      highAvailability: true,
      certificates: Certificates.supplied({
        cluster: {
          ...supplied,
          key: Fn.file(join(writeFiles(sandbox.record.folder, { "ca.key": supplied.key }), "ca.key")),
        },
      }),
      controlPlane: ControlPlane.nested({ metrics: { prometheusNamespace: "monitoring" } }),
    }),
    renewing: new VirtualCluster(stack, "renewing", {
      ...common,
      certificates: Certificates.certManager({ issuer: { name: "company" } }),
    }),
  };
  for (const [id, cluster] of Object.entries(clusters)) {
    const pool = cluster.addNodePool(id, { instanceTypes: ["t3.large"], minSize: id === "steady" ? 2 : 0, maxSize: 2 });
    const { clusterName: namespace, endpoint, kubeconfigCommand } = cluster;
    namespaces[id] = namespace;
    const value = { namespace, kubeconfigCommand, hostname: endpoint.hostname, group: pool.groups[0].name };
    new TerraformOutput(stack, `${id}-facts`, { value });
  }
};

beforeAll(async () => {
  root = await keyPair("root");
  company = await keyPair("company", { issuer: root });
  supplied = await keyPair("steady", { issuer: company });
  for (const file of ["crd-certificates.yaml", "crd-issuers.yaml"].map((name) => sharedPath(`data/${name}`)))
    if (existsSync(file)) await sandbox.loadCrd(file);
  await putKeyPair(sandbox, "cert-manager", "company", company);
  const issuer = { apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer", metadata: { name: "company" } };
  const lifetimes = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "sandbox-certificate-lifetimes", namespace: "kube-system" },
    data: { "cluster-ca-chain": "300", leaves: "330" },
  };
  for (const object of [{ ...issuer, spec: { ca: { secretName: "company" } } }, lifetimes])
    await sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(object) });

  await sandbox.boot.addKubernetes("1.37");
  while ((await sandbox.get("nodes")).items.length < 3) await sandbox.boot.addHostNode();
  await sandbox.kubectl("create", "namespace", "monitoring");
  await until("the namespace's account", () =>
    sandbox.get("serviceaccounts", "--namespace=monitoring").then(({ items }) => items[0]),
  );
  await sandbox.kubectl("run", "--namespace=monitoring", "prometheus", `--image=${TOOLBOX_IMAGE}`);
  deployment = sandbox.stack(code("1.36"), "operations");
  shortLived = cutOnlyTheFirst();
  shortLived.catch(() => {});
});
afterAll(() => renewalProbe?.stop());

const podsOf = ({ namespace }: { namespace: string }, name: string) => hostPods(sandbox, namespace, name);
const secretsOf = async ({ namespace }: { namespace: string }): Promise<Record<string, Record<string, string>>> => {
  const decode = (data = {}) => Object.entries<string>(data).map(([key, value]) => [key, atob(value)]);
  const { items } = await sandbox.get("secrets", `--namespace=${namespace}`);
  return Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, Object.fromEntries(decode(data))]));
};
/** Gives the certificates that were cut short, once all are issued. Their renewals then last as long as asked. */
async function cutOnlyTheFirst() {
  const secrets = await until(
    "the first certificates",
    async () => {
      await sleep(3000);
      const { items: wanted } = await sandbox.get("certificates", `--namespace=${namespaces.renewing}`);
      const found = wanted.length > 0 && (await secretsOf({ namespace: namespaces.renewing }));
      return found && wanted.every(({ spec }) => found[spec.secretName]) && found;
    },
    1200,
  );
  await sandbox.kubectl("delete", "configmap", "--namespace=kube-system", "sandbox-certificate-lifetimes");
  const certificates = Object.entries(secrets)
    .filter(([, data]) => data["tls.crt"])
    .map(([name, data]) => [name, new X509Certificate(data["tls.crt"])] as const);
  return Object.fromEntries(certificates.filter(([, { validTo }]) => Date.parse(validTo) < Date.now() + 3_600_000));
}
const api = ({ hostname }: Cluster, ca: string, user?: KeyPair): Target => ({
  host: hostname,
  port: 443,
  tls: { ca, cert: user?.certificate, key: user?.key },
});
const PROMETHEUS = ["exec", "--namespace=monitoring", "prometheus", "--"];
const curl = (...args: string[]) => sandbox.kubectl(...PROMETHEUS, "curl", "--fail", "--no-progress-meter", ...args);
const master = (issuer: KeyPair) => keyPair("writer", { issuer, isCA: false, organization: "system:masters" });
const read = async (path: string) => JSON.parse(await call(sandbox, admin, path));

test("a deploy that is interrupted while the controllers start completes on the next run", async () => {
  await deployment.terraform("version");
  const [program, ...args] = [
    ...sandbox.record.commandPrefix,
    "terraform",
    "apply",
    "-auto-approve",
    "-parallelism=30",
  ];
  const apply = spawn(program, args, { cwd: deployment.folder, env: sandbox.env, detached: true, stdio: "ignore" });
  const exited = once(apply, "exit");
  await until("the scheduler's Deployment", async () => {
    const found = await sandbox.kubectl("get", "deployments", `--namespace=${namespaces.steady}`, "--output=name");
    return apply.exitCode !== null || found.includes("scheduler");
  });
  // To the whole group, as Ctrl-C is.
  process.kill(-apply.pid!, "SIGINT");
  await exited;
  expect(await podsOf({ namespace: namespaces.steady }, "api-server")).toHaveLength(2);
  expect(await podsOf({ namespace: namespaces.steady }, "keeper")).toEqual([]);

  ({ "steady-facts": steady, "renewing-facts": renewing } = await (await deployment.apply()).outputs());
  tenant = await sandbox.cluster(steady.kubeconfigCommand);
  expect(await tenant.kubectl("get", "--raw=/readyz")).toBe("ok");
});

test("cert-manager issues every certificate, and none of their keys is in the state", async () => {
  const issued = Object.entries(await secretsOf(renewing)).filter(([, data]) => data["tls.key"]);
  // The server sends its CA too, so whoever trusts the company's issuer can verify it.
  renewalProbe = steadily(1000, () => call(sandbox, api(renewing, company.certificate), "/readyz", undefined, 5000));

  expect(issued.length).toBeGreaterThan(10);
  const state = await deployment.terraform("state", "pull");
  const secretLine = (pem: string) => pem.split("\n")[1];
  expect(issued.filter(([, data]) => state.includes(secretLine(data["tls.key"])))).toEqual([]);
  expect(state).toContain(secretLine(supplied.key));
});

test("a cluster on a supplied CA serves a chain that verifies against its root, and a node joins", async () => {
  admin = api(steady, root.certificate, await master(supplied));
  expect((await read("/version")).minor).toBe("36");
  await expect(call(sandbox, api(steady, (await keyPair("root")).certificate), "/readyz")).rejects.toThrow(
    /certificate/,
  );
  const [node] = await tenant.ready(1, "nodes");
  expect(node.status.nodeInfo.kubeletVersion).toMatch(/^v1\.36\./);
});

test("neither cluster takes another of the company's certificates for a user", async () => {
  for (const cluster of [steady, renewing]) {
    const intruder = api(cluster, company.certificate, await master(company));
    await expect(call(sandbox, intruder, "/api/v1/secrets")).rejects.toThrow(/: 40[13] /);
  }
});

test("with etcd's leader and an API server killed, no acknowledged write is lost and the others go on", async () => {
  expect(new Set((await podsOf(steady, "etcd")).map(({ spec }) => spec.nodeName)).size).toBe(3);
  const path = "/api/v1/namespaces/default/configmaps";
  const writer = steadily(100, async (round) => {
    await call(sandbox, admin, path, { metadata: { name: `write-${round}` }, data: { a: "not-for-the-log" } }, 3000);
    return `write-${round}`;
  });
  await until("the first writes", async () => writer.results.length > 5);
  await withoutLeaderAndServer(sandbox, steady.namespace, () => {
    const before = writer.results.length;
    return until("more writes", async () => writer.results.length > before + 25);
  });
  const { results } = await writer.stop();
  expect((await read(path)).items.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(results));
});

test("the audit log has who wrote what, and not the content", async () => {
  const selector = "--selector=app.kubernetes.io/name=api-server";
  const log = await sandbox.kubectl(
    "logs",
    `--namespace=${steady.namespace}`,
    selector,
    "--container=api-server",
    "--tail=1000",
  );
  const events = log.split("\n").flatMap((line) => (line.startsWith('{"kind":"Event"') ? [JSON.parse(line)] : []));
  expect(events.find(({ objectRef }) => objectRef?.name?.startsWith("write-"))).toMatchObject({
    verb: "create",
    user: { username: "writer" },
  });
  expect(log).not.toContain("not-for-the-log");
});

test("Prometheus's pod and certificate reach each program's metrics, and nothing else", async () => {
  const { "tls.crt": certificate, "tls.key": key, "ca.crt": ca } = (await secretsOf(steady)).metrics;
  for (const [file, pem] of Object.entries({ "client.pem": certificate + key, "ca.pem": ca }))
    await sandbox.kubectl(...PROMETHEUS, "sh", "-c", `printf %s "$1" >/tmp/${file}`, "sh", pem);
  const scrape = async (name: string, path = "/metrics") => {
    const [{ spec, status }] = await podsOf(steady, name);
    const port = spec.containers[0].ports[0].containerPort;
    const trust = name === "api-server" ? ["--cacert", "/tmp/ca.pem"] : ["--insecure"];
    const address = ["--resolve", `kubernetes:${port}:${status.podIP}`, `https://kubernetes:${port}${path}`];
    return curl("--cert", "/tmp/client.pem", "--connect-timeout", "5", ...trust, ...address);
  };
  for (const name of ["api-server", "controller-manager", "scheduler"])
    expect(await scrape(name)).toContain("kubernetes_build_info{");
  await expect(scrape("api-server", "/api/v1/secrets")).rejects.toThrow("error: 403");
  // Its first port is the one for data.
  await expect(scrape("etcd")).rejects.toThrow(/curl: \((7|28)\)/);
});

describe("the tunnel, with two API servers", () => {
  beforeAll(() => installWebhook(tenant));
  test.each(Object.entries(TUNNEL_CHECKS))("%s", (_, expectToHold) =>
    expectToHold({ sandbox, cluster: tenant, namespace: steady.namespace }),
  );
});

test("an upgrade rolls the control plane, then the pool, and a writer behind a webhook sees no failure", async () => {
  const { written, failures, lost } = await writingThrough(tenant, async () => {
    await deployment.synth(code("1.37")).apply();
    await tenant.runs("v1.37.", 2);
    await tenant.ready(2, ...WEBHOOK_PODS);
  });

  expect({ failures, lost }).toEqual({ failures: [], lost: [] });
  expect(written).toBeGreaterThan(0);
  const [node] = await tenant.ready(2, "nodes");
  for (const { spec, metadata } of await podsOf(steady, "api-server")) {
    expect(spec.containers[0].image).toContain(":v1.37.");
    expect(Date.parse(metadata.creationTimestamp)).toBeLessThan(Date.parse(node.metadata.creationTimestamp));
  }
});

test("cert-manager's cluster outlives its first certificates, the CA's too, and a new node joins", async () => {
  expect(renewalProbe).toBeDefined();
  const firstCertificates = await shortLived;
  expect(Object.keys(firstCertificates)).toEqual(expect.arrayContaining(["cluster-ca", "serving", "etcd-member"]));
  const lastExpiry = Math.max(...Object.values(firstCertificates).map(({ validTo }) => Date.parse(validTo)));
  await sleep(Math.max(0, lastExpiry + 5000 - Date.now()));
  const answers = renewalProbe.results.length;
  await until("the API to answer under a new certificate", () => renewalProbe.results.length > answers);
  expect((await renewalProbe.stop()).errors.filter(({ code }) => code === "CERT_HAS_EXPIRED")).toEqual([]);

  const renewed = new X509Certificate((await secretsOf(renewing))["cluster-ca"]["tls.crt"]);
  expect(renewed.serialNumber).not.toBe(firstCertificates["cluster-ca"].serialNumber);
  expect(renewed.publicKey.equals(firstCertificates["cluster-ca"].publicKey)).toBe(true);
  const [etcd] = await podsOf(renewing, "etcd");
  expect(Date.parse(etcd.metadata.creationTimestamp)).toBeLessThan(Date.parse(renewed.validFrom));
  // Only a new connection shows that etcd, which was not restarted, has taken up its own.
  await sandbox.kubectl("rollout", "restart", `--namespace=${renewing.namespace}`, "deployment/api-server");
  await sandbox.kubectl("rollout", "status", `--namespace=${renewing.namespace}`, "deployment/api-server");

  const capacity = { AutoScalingGroupName: renewing.group, DesiredCapacity: 1 };
  await sandbox.client(AutoScalingClient).send(new SetDesiredCapacityCommand(capacity));
  const cluster = await sandbox.cluster(renewing.kubeconfigCommand);
  const [node] = await cluster.ready(1, "nodes");
  // Through Konnectivity, which needs its own new certificate, to a kubelet with one from the renewed CA.
  const health = `--raw=/api/v1/nodes/${node.metadata.name}/proxy/healthz`;
  expect(await until("the tunnel", () => cluster.kubectl("get", health).catch(() => ""))).toBe("ok");
});

test("what the renewals changed leaves the plan empty", async () => {
  expect(await deployment.plan()).toEqual([]);
});
