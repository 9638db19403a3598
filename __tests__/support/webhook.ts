/** An admission webhook in a booted cluster, which every write of a guarded ConfigMap must reach through the tunnel. */
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_KUBERNETES_VERSION, pinnedImages } from "../../lib/contracts/versions";
import type { TestCluster } from "./boot";
import { keyPair } from "./certificates";
import { until } from "./sandbox";
import { steadily } from "./traffic";

const NAMESPACE = "webhook";
const labels = { app: "webhook" };
export const WEBHOOK_PODS = ["pods", `--namespace=${NAMESPACE}`, "--selector=app=webhook"];

// It closes each connection, so that each call is a new dial through the tunnel.
const SERVER = `
process.on("SIGTERM", () => setTimeout(() => process.exit(), 5000));
require("https").createServer({ cert: process.env.CERT, key: process.env.KEY }, async (request, response) => {
  const { apiVersion, kind, request: { uid } } = await require("stream/consumers").json(request);
  response.writeHead(200, { "content-type": "application/json", connection: "close" });
  response.end(JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, warnings: ["reviewed"] } }));
}).listen(8443);`;

export async function installWebhook(cluster: TestCluster) {
  const ca = await keyPair("webhook-ca");
  const serving = await keyPair("webhook", { issuer: ca, isCA: false, dnsNames: [`webhook.${NAMESPACE}.svc`] });
  const metadata = { name: "webhook", namespace: NAMESPACE };
  const selector = { matchLabels: labels };
  const container = {
    name: "webhook",
    image: pinnedImages(DEFAULT_KUBERNETES_VERSION).keeper,
    command: ["node", "--eval", SERVER],
    env: Object.entries({ CERT: serving.certificate, KEY: serving.key }).map(([name, value]) => ({ name, value })),
    readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 1 },
  };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  await cluster.apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } },
    { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { replicas: 2, selector, template } },
    { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: { minAvailable: 1, selector } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ port: 443, targetPort: 8443 }] },
    },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "webhook" },
      webhooks: [
        {
          name: "webhook.example.com",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          failurePolicy: "Fail",
          objectSelector: { matchLabels: { guarded: "true" } },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
          clientConfig: { service: metadata, caBundle: btoa(ca.certificate) },
        },
      ],
    },
  );
  await cluster.ready(2, ...WEBHOOK_PODS);
  await webhookAnswers(cluster);
}

/** Makes a ConfigMap, over a new connection to the API. Gives its name, and fails unless the webhook saw it. */
export async function guardedWrite(cluster: TestCluster): Promise<string> {
  const body = { metadata: { generateName: "guarded-", labels: { guarded: "true" } } };
  const { headers, text } = await cluster.post(`/api/v1/namespaces/${NAMESPACE}/configmaps`, body);
  if (!headers.warning?.includes("reviewed")) throw new Error("The webhook did not see this write.");
  return JSON.parse(text).metadata.name;
}

/** Waits for ten writes in a row to succeed, which takes every API server and every server of the tunnel. */
export function webhookAnswers(cluster: TestCluster) {
  return until("the webhook to answer", async () => (await failuresOf(10, cluster, "first")).length === 0);
}

/** Why any of so many guarded writes failed. None is tried twice. */
export async function failuresOf(count: number, cluster: TestCluster, stopAt?: "first") {
  const failures: string[] = [];
  for (let round = 0; round < count && !(stopAt && failures.length > 0); round++)
    await guardedWrite(cluster).catch((error) => failures.push(error.message));
  return failures;
}

/** Writes steadily while something happens. A write that fails is tried once more after a second, as client-go does. */
export async function writingThrough(cluster: TestCluster, event: () => Promise<unknown>) {
  const retried: string[] = [];
  const failures: string[] = [];
  const writer = steadily(200, () =>
    guardedWrite(cluster)
      .catch(async (error) => {
        retried.push(error.message);
        await sleep(1000);
        return guardedWrite(cluster);
      })
      .catch((error) => void failures.push(`${new Date().toISOString()} ${error.message}`)),
  );
  await event().finally(writer.stop);
  const written = writer.results.filter(Boolean);
  const { items } = await cluster.get("configmaps", `--namespace=${NAMESPACE}`);
  const stored = new Set(items.map(({ metadata }) => metadata.name));
  return { written: written.length, retried, failures, lost: written.filter((name) => !stored.has(name)) };
}
