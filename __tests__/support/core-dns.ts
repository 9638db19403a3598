/** The real CoreDNS, as a process on loopback. */
import { Resolver } from "node:dns/promises";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfig } from "../../lib/contracts/kubeconfig";
import { freePort, Processes } from "../../programs/sandbox/processes";
import { type TestSandbox, toolPath } from "./sandbox";

export class CoreDnsServers {
  private processes?: Processes;

  constructor(private readonly sandbox: TestSandbox) {}

  /** Gives every name in a zone one address, as someone else's resolver. */
  async resolver(port: number, zone: string, address: string) {
    const answer = `template IN A {\nanswer "{{ .Name }} 60 IN A ${address}"\n}`;
    await this.start(port, `${zone}:${port} {\nbind 127.0.0.1\n${answer}\n}\n`, `probe.${zone}`);
  }

  /** Runs a cluster's Corefile. Only its ports change, and a kubeconfig takes the place of the pod's token. */
  async cluster(corefile: string, clusterDomain: string, api: { server: string; ca: string; token: string }) {
    const [port, health, ready, metrics] = await Promise.all([0, 1, 2, 3].map(() => freePort()));
    const access = join(this.sandbox.folder(), "kubeconfig");
    const cluster = { server: api.server, "certificate-authority-data": btoa(api.ca) };
    writeFileSync(access, JSON.stringify(kubeconfig("test", cluster, { token: api.token })));
    const local = corefile
      .replaceAll(":1053 {", "$&\nbind 127.0.0.1")
      .replaceAll(":1053", `:${port}`)
      .replaceAll(":9153", `127.0.0.1:${metrics}`)
      .replace("health", `health 127.0.0.1:${health}`)
      .replace("ready", `ready 127.0.0.1:${ready}`)
      .replace(/kubernetes .*\{/, `$&\nkubeconfig ${access} test`);
    return this.start(port, local, `kubernetes.default.svc.${clusterDomain}`);
  }

  stop() {
    return this.processes?.stop();
  }

  private async start(port: number, corefile: string, knownName: string) {
    const folder = this.sandbox.folder();
    this.processes ??= new Processes(folder);
    writeFileSync(join(folder, "Corefile"), corefile);
    const resolver = new Resolver({ timeout: 5000 });
    resolver.setServers([`127.0.0.1:${port}`]);
    await this.processes
      .start(`coredns-${port}`, [await toolPath("coredns"), "-conf", join(folder, "Corefile")])
      .ready(async () => (await resolver.resolve4(knownName)).length > 0);
    return resolver;
  }
}
