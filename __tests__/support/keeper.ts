/** A deployed keeper with a real API server to look after, and no engine. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HostCluster, HostNamespace } from "cdktf-virtual-clusters";
import { Keeper } from "../../lib/keeper/keeper";
import { planKeeper } from "../../lib/keeper/plan";
import { startHostApi } from "../../programs/sandbox/host/api";
import { simulatePods } from "../../programs/sandbox/host/simulated-pods";
import { Processes, run } from "../../programs/sandbox/processes";
import { installTool, silently } from "../../programs/sandbox/tools/install";
import { KubeApi, secretData } from "../../programs/shared/kube-api";
import { type RunningPod, runPod } from "./pods";
import { CLI, type TestSandbox } from "./sandbox";

export type VirtualApi = Awaited<ReturnType<typeof startVirtualApi>>;

/** An API server and controller manager that play a virtual cluster's. Its pods are simulated. */
export async function startVirtualApi(sandbox: TestSandbox, moreFlags: string[] = []) {
  const folder = sandbox.folder();
  const processes = new Processes(folder);
  const certify = async (name: string, subject: string, ...signer: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    await run(["openssl", "req", "-x509", ...key, "-out", `${name}.crt`, "-subj", subject, ...signer], { cwd: folder });
    return ["crt", "key"].map((suffix) => readFileSync(join(folder, `${name}.${suffix}`), "utf8"));
  };
  await certify("ca", "/CN=clients");
  const apiServerFlags = [
    `--client-ca-file=${join(folder, "ca.crt")}`,
    "--enable-bootstrap-token-auth",
    "--authentication-token-webhook-config-file=",
    ...moreFlags,
  ];
  const bin = join(await installTool("kubernetes"), "bin");
  const { client, stop } = await startHostApi(
    { folder, processes, progress: silently },
    { name: "virtual", bin, tokenReviewUrl: "", placement: { apiServerFlags } },
  );
  await simulatePods(client, processes.signal);
  const as = (token: string) => new KubeApi(() => ({ server: client.url, ca: client.caCertificate, token }));
  return {
    server: client.url,
    ca: client.caCertificate,
    api: as(client.token),
    as,
    /** The keys of an admin Secret, for a member of a group. */
    async credentials(group: string) {
      const [certificate, key] = await certify("client", `/CN=keeper/O=${group}`, "-CA", "ca.crt", "-CAkey", "ca.key");
      return { "ca.crt": client.caCertificate, "tls.crt": certificate, "tls.key": key };
    },
    crash: stop,
    stop: () => processes.stop(),
  };
}

/** Starts that API server for the tests of a file, and ends it and the keeper's pod after them. */
export function useKeeper(sandbox: TestSandbox, name: string, region: string): BareKeeper {
  const keeper = new BareKeeper(sandbox, name, region);
  beforeAll(async () => {
    keeper.virtual = await startVirtualApi(sandbox);
  });
  afterAll(async () => {
    await keeper.pod?.stop();
    await keeper.virtual?.stop();
  });
  return keeper;
}

/** A keeper with no engine and no endpoint, which deploys in seconds. */
export class BareKeeper {
  virtual!: VirtualApi;
  pod!: RunningPod;

  constructor(
    readonly sandbox: TestSandbox,
    readonly name: string,
    readonly region: string,
  ) {}

  /** Adds its constructs to a stack. */
  declare(stack, { objects = [], hostOptions = {}, ...props }: any = {}) {
    const host = HostCluster.fromEks(stack, "host", { clusterName: "platform", ...hostOptions });
    const namespace = new HostNamespace(stack, "namespace", { host, name: this.name });
    const controlPlane = standInEngine(this.virtual.server, objects);
    const place = { namespace, url: this.virtual.server, region: this.region };
    return {
      namespace,
      keeper: new Keeper(stack, "keeper", {
        ...place,
        controlPlane,
        image: "node",
        ...props,
        ...planKeeper(stack, props),
      }),
    };
  }

  /** Gives it the certificate of a member of that group, as an engine and then the kubelet would. */
  async certify(group: string) {
    const credentials = await this.virtual.credentials(group);
    await putSecret(this.sandbox, this.name, "admin", credentials);
    this.pod?.write("/var/run/secrets/admin", credentials);
  }

  /** Runs its pod as it is deployed now, in place of any that runs. */
  async start() {
    await this.pod?.stop();
    this.pod = await this.runPodOf(await this.onHost("deployment/keeper"));
    return this.pod;
  }

  /** Runs the pod of a Deployment or a Job, which the sandbox only simulates. */
  runPodOf(workload) {
    return runPod(this.sandbox, this.name, workload.spec.template.spec);
  }

  onHost(...args: string[]) {
    return this.sandbox.get(`--namespace=${this.name}`, ...args);
  }
}

/** All that a keeper needs of an engine. Its pod mounts the Secret `admin`, if a test has made one. */
export function standInEngine(server: string, objects: object[] = []): any {
  const keys = { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" };
  return {
    admin: { server, secret: { kind: "Secret", name: "admin", optional: true }, keys },
    objects,
    upkeep: { chores: {}, hostRules: [] },
    ready: [],
  };
}

export async function putSecret(sandbox: TestSandbox, namespace: string, name: string, values: Record<string, string>) {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, data: secretData(values) };
  await sandbox.run(["kubectl", "apply", "--filename=-"], { input: JSON.stringify(secret) });
}

/** The exit status of `virtual-clusters`, and all that it printed. */
export async function runCommand(sandbox: TestSandbox, ...args: string[]) {
  const output = await sandbox.run(["sh", "-c", '"$@" 2>&1; echo $?', "-", process.execPath, CLI, ...args]);
  const [, text, status] = /^([^]*?)(\d+)\n$/.exec(output)!;
  return { status: Number(status), text };
}
