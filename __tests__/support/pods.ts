/** Runs the keeper's pods as they were deployed, without a kubelet. */
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { SERVICE_ACCOUNT_FOLDER } from "../../lib/contracts/names";
import { DEFAULT_ACCOUNT, credentialsFor } from "../../programs/sandbox/aws/accounts";
import { freePort, until } from "../../programs/sandbox/processes";
import { spawnTethered } from "../../programs/sandbox/tether";
import type { TestSandbox } from "./sandbox";

export type RunningPod = Awaited<ReturnType<typeof runPod>>;

/** Starts a pod's one container as a process. Its mounts are folders, so only paths and addresses are changed. */
export async function runPod(sandbox: TestSandbox, namespace: string, spec: any) {
  const root = sandbox.folder();
  const [container] = spec.containers;
  const mounts: string[] = [SERVICE_ACCOUNT_FOLDER, ...container.volumeMounts.map((it) => it.mountPath)];
  const relocate = (text: string) => text.replace(new RegExp(`(?<=^|")(${mounts.join("|")})(?=/|")`, "g"), `${root}$1`);
  const write = (folder: string, files: Record<string, string | Buffer>) => {
    mkdirSync(root + folder, { recursive: true });
    for (const [name, content] of Object.entries(files)) writeFileSync(join(root, folder, name), content);
  };

  const token = await sandbox.kubectl("create", "token", spec.serviceAccountName, `--namespace=${namespace}`);
  const { cluster } = JSON.parse(readFileSync(sandbox.host.kubeconfig, "utf8")).clusters[0];
  write(SERVICE_ACCOUNT_FOLDER, {
    token: token.trim(),
    "ca.crt": Buffer.from(cluster["certificate-authority-data"], "base64"),
  });
  const port = await freePort();
  for (const { name, mountPath } of container.volumeMounts) {
    const volume = spec.volumes.find((it) => it.name === name);
    const files = volume.projected ? { token: "pod-token" } : await filesOf(sandbox, namespace, volume);
    if (files["settings.json"]) {
      const settings = JSON.parse(relocate(String(files["settings.json"])));
      files["settings.json"] = JSON.stringify({ ...settings, listen: { port, host: "127.0.0.1" } });
    }
    write(mountPath, files);
  }

  const agent = await podIdentityAgent();
  const host = new URL(cluster.server);
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, relocate(value)])),
    AWS_ENDPOINT_URL: sandbox.record.awsEndpoint,
    HOME: root,
    KUBERNETES_SERVICE_HOST: host.hostname,
    KUBERNETES_SERVICE_PORT: host.port,
  };
  if (env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    env.AWS_CONTAINER_CREDENTIALS_FULL_URI = `http://127.0.0.1:${(agent.address() as AddressInfo).port}`;
  }
  const command = [process.execPath, ...container.command.slice(1).map(relocate)];
  const child = spawnTethered(command, ["ignore", "pipe", "pipe"], { env });
  const eventually = (what: string, check: () => unknown) =>
    until(what, check, 90).catch((error) => Promise.reject(new Error(`${error.message}\n${pod.log}`)));
  const pod = {
    log: "",
    exit: once(child, "close").then(([code]) => (agent.close(), code)),
    write,
    /** What the readiness probe would find: `true`, or what is missing. */
    readiness: () =>
      fetch(`http://127.0.0.1:${port}/readyz`).then(
        async (response): Promise<true | string> => response.ok || response.text(),
        () => "not listening",
      ),
    ready: () => eventually("it to be ready", async () => (await pod.readiness()) === true),
    logs: (pattern: RegExp) => eventually(String(pattern), () => pattern.test(pod.log)),
    async stop() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGTERM");
      await pod.exit;
    },
  };
  for (const stream of [child.stdout!, child.stderr!]) stream.on("data", (chunk) => (pod.log += chunk));
  return pod;
}

async function filesOf(sandbox: TestSandbox, namespace: string, { secret, configMap }: any) {
  const object = secret ? `secret/${secret.secretName}` : `configmap/${configMap.name}`;
  const optional = `--ignore-not-found=${(secret ?? configMap).optional ?? false}`;
  const found = await sandbox.kubectl("get", object, `--namespace=${namespace}`, "--output=json", optional);
  const { data, binaryData } = JSON.parse(found || "{}");
  const decoded = Object.entries<string>((secret ? data : binaryData) ?? {});
  return { ...data, ...Object.fromEntries(decoded.map(([key, it]) => [key, Buffer.from(it, "base64")])) };
}

async function podIdentityAgent() {
  const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey } = credentialsFor(DEFAULT_ACCOUNT);
  const server = createServer(({ headers }, response) => {
    const keys = { AccessKeyId, SecretAccessKey, Token: "session", Expiration: new Date(Date.now() + 3600_000) };
    response.writeHead(headers.authorization === "pod-token" ? 200 : 403).end(JSON.stringify(keys));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
