/** A booted cluster as its platform team sees it: by `virtual-clusters`, and by its pods on the host. */
import { join } from "node:path";
import { type BootedSandbox, TestCluster } from "./boot";
import { runCommand } from "./keeper";
import { until } from "./sandbox";
import { steadily } from "./traffic";

export const WITHOUT_CONTROLLERS = { cloudController: false, ebsCsi: false, autoscaler: false } as const;
export const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

export class WatchedCluster {
  /** Its tenant's view, after `signIn`. */
  tenant!: TestCluster;

  constructor(
    private readonly sandbox: BootedSandbox,
    readonly name: string,
  ) {}

  /** Fetches the kubeconfig, until it is one that works. */
  async signIn() {
    this.tenant = new TestCluster(this.sandbox, join(this.sandbox.folder(), "kubeconfig"), []);
    await until("the API", async () => {
      await this.sandbox.cli(["kubeconfig", this.name, "--output", this.tenant.kubeconfig]);
      return this.tenant.kubectl("get", "namespaces").catch(() => false);
    });
    return this;
  }

  onHost(...args: string[]) {
    return this.sandbox.kubectl(`--namespace=${this.name}`, ...args);
  }

  status() {
    return runCommand(this.sandbox, "status", this.name);
  }

  /** Waits for `status` to exit with 0. */
  healthy() {
    return this.awaitStatus(0, []);
  }

  /** Waits for `status` to exit with 2, and to say all of this. Gives what it printed. */
  reports(...lines: RegExp[]) {
    return this.awaitStatus(2, lines);
  }

  async backUp(...flags: string[]) {
    return (await this.sandbox.cli(["backup", this.name, ...flags])).trim();
  }

  async loseVolume(member: string) {
    await this.onHost("delete", `persistentvolumeclaim/data-${member}`, "--wait=false");
    await this.onHost("delete", `pod/${member}`);
  }

  /** Makes ConfigMaps until `stop`, which tells which of those that were acknowledged are not there. */
  writer() {
    const writer = steadily(200, async () => {
      const { text } = await this.tenant.post(CONFIG_MAPS, { metadata: { generateName: "written-" } }, 10_000);
      return JSON.parse(text).metadata.name as string;
    });
    const stop = async () => {
      const { results, errors, longestGapMs } = await writer.stop();
      const listed = await until("the API", () =>
        this.tenant.kubectl("get", "configmaps", "--output=name").catch(() => ""),
      );
      const stored = new Set(listed.split("\n"));
      const lost = results.filter((name) => !stored.has(`configmap/${name}`));
      return { written: results.length, failed: errors.length, longestGapMs, lost };
    };
    return { stop };
  }

  /** Writes 900 kB, each time to the same ConfigMap or to a new one. Gives why any write failed. */
  async writeLarge(times: number, what: "history" | "live data", stopAt?: RegExp) {
    const api = await this.tenant.api();
    const body = (metadata: object, round: number) => ({ metadata, data: { a: `${round}`.padEnd(900_000, ".") } });
    const name = "churn";
    await api.call("POST", CONFIG_MAPS, { metadata: { name } }).catch(() => undefined);
    const failures: string[] = [];
    for (let round = 0; round < times && !stopAt?.test(failures.join()); round++) {
      await (
        what === "history"
          ? api.call("PUT", `${CONFIG_MAPS}/${name}`, body({ name }, round))
          : api.call("POST", CONFIG_MAPS, body({ generateName: "large-" }, round))
      ).catch((error) => failures.push(error.message));
    }
    return failures;
  }

  private async awaitStatus(exit: number, lines: RegExp[]) {
    let text = "";
    const holds = async () => {
      const result = await this.status();
      ({ text } = result);
      return result.status === exit && lines.every((line) => line.test(text));
    };
    await until(`status to exit with ${exit} ${lines}`, holds, 240).catch((error) => {
      throw new Error(`${error.message}\n${text}`);
    });
    return text;
  }
}
