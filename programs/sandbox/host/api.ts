import { generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfig } from "../../../lib/contracts/kubeconfig";
import { freePort, type Server } from "../processes";
import type { HostApi, ApiPlacement, Workspace } from "../runtime";
import { KubeClient } from "./client";

export const HOST_SERVICE_CIDR = "172.20.0.0/16";

/** Those that act on nodes would evict the pods of a simulated one; the rest that are left out only cost CPU. */
const CONTROLLERS = [
  "deployment,replicaset,statefulset,daemonset,job,cronjob,ttl-after-finished,disruption",
  "namespace,garbagecollector,serviceaccount,serviceaccount-token,root-ca-cert-publisher",
  "endpoint,endpointslice,clusterrole-aggregation,resourcequota",
  "persistentvolume-binder,pvc-protection,pv-protection",
];

export interface HostApiOptions {
  readonly name: string;
  /** The folder with etcd, kube-apiserver and kube-controller-manager. */
  readonly bin: string;
  readonly tokenReviewUrl: string;
  readonly placement: ApiPlacement;
}

/** Starts a real etcd, API server and controller manager. */
export async function startHostApi(
  workspace: Workspace,
  { name, bin, tokenReviewUrl, placement }: HostApiOptions,
): Promise<HostApi & { stop(): Promise<void> }> {
  mkdirSync(join(workspace.folder, "clusters"), { recursive: true });
  const folder = mkdtempSync(join(workspace.folder, "clusters", "eks-"));
  const write = (file: string, content: string | object): string => {
    writeFileSync(join(folder, file), typeof content === "string" ? content : JSON.stringify(content), { mode: 0o600 });
    return join(folder, file);
  };
  const servers: Server[] = [];
  const start = (program: string, flags: readonly string[]): Server => {
    // Fewer garbage collections: a sandbox is short of CPU, not of memory.
    const env = { GOGC: "300", ETCD_UNSUPPORTED_ARCH: process.arch };
    const server = workspace.processes.start(`${name}-${program}`, [join(bin, program), ...flags], env);
    servers.unshift(server);
    return server;
  };

  const [etcdPort, peerPort, apiPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  await start("etcd", [
    `--data-dir=${join(folder, "etcd")}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
  ]).ready(async () => (await fetch(`${etcdUrl}/health`)).ok);

  const token = randomBytes(24).toString("hex");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = write("service-accounts.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  const url = `https://127.0.0.1:${apiPort}`;
  // The API server makes this itself: a certificate for its address, followed by the CA that signed it.
  const certificate = join(folder, "apiserver.crt");
  const connect = (): KubeClient => new KubeClient(url, readFileSync(certificate, "utf8"), token);
  await start("kube-apiserver", [
    `--etcd-servers=${etcdUrl}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${apiPort}`,
    `--cert-dir=${folder}`,
    `--service-cluster-ip-range=${HOST_SERVICE_CIDR}`,
    `--token-auth-file=${write("tokens.csv", `${token},sandbox,sandbox,system:masters\n`)}`,
    `--authentication-token-webhook-config-file=${write("sign-in.json", kubeconfig(name, { server: tokenReviewUrl }, {}))}`,
    "--authorization-mode=Node,RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    "--allow-privileged=true",
    "--enable-priority-and-fairness=false",
    // An Endpoints object may not hold a loopback address.
    "--endpoint-reconciler-type=none",
    ...(placement.apiServerFlags ?? []),
  ]).ready(async () => connect().exists("/readyz"));

  const client = connect();
  const cluster = { server: url, "certificate-authority-data": Buffer.from(client.caCertificate).toString("base64") };
  const admin = write("admin.json", kubeconfig(name, cluster, { token }));
  await start("kube-controller-manager", [
    `--kubeconfig=${admin}`,
    `--controllers=${CONTROLLERS.join(",")}`,
    `--root-ca-file=${certificate}`,
    `--service-account-private-key-file=${signingKey}`,
    `--flex-volume-plugin-dir=${join(folder, "flex-volumes")}`,
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=200",
    "--kube-api-burst=400",
  ]).ready(() => client.exists("/api/v1/namespaces/default/serviceaccounts/default"));

  const stop = async (): Promise<void> => {
    for (const server of servers) await server.stop();
  };
  return { client, kubeconfig: admin, stop };
}
