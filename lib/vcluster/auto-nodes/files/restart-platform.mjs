// Runs in a Job beside the vCluster Platform. EKS hands a pod its role only as it admits the pod, and only from some
// seconds after the association was made. So this rolls the Platform until its pods have the role, if they lack it.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, TOKEN_FILE, NAMESPACE, NAME } = process.env;
const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
const deployment = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/${NAME}`;

async function call(path, patch) {
  const response = await fetch(server + path, {
    method: patch ? "PATCH" : "GET",
    headers: { authorization: `Bearer ${readFileSync(TOKEN_FILE)}`, "content-type": "application/merge-patch+json" },
    body: JSON.stringify(patch),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

const hasRole = ({ spec }) => spec.containers[0].env?.some(({ name }) => name === "AWS_CONTAINER_CREDENTIALS_FULL_URI");
const isSettled = ({ metadata, spec, status }) =>
  status.observedGeneration >= metadata.generation &&
  [status.replicas, status.updatedReplicas, status.availableReplicas].every((count = 0) => count === spec.replicas);

for (let restarts = 0; ; await sleep(3000)) {
  if (!isSettled(await call(deployment))) continue;
  const { items } = await call(`/api/v1/namespaces/${NAMESPACE}/pods?labelSelector=app%3D${NAME}`);
  const running = items.filter(({ metadata, status }) => !metadata.deletionTimestamp && status.phase === "Running");
  if (running.every(hasRole)) break;
  if (++restarts > 3) throw new Error(`EKS gives ${NAMESPACE}/${NAME} no role. Check its Pod Identity association.`);
  console.log("Restarting the Platform, so that it gets its role.");
  const annotations = { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() };
  await call(deployment, { spec: { template: { metadata: { annotations } } } });
}
