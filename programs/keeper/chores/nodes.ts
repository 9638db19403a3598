/** Reports whether nodes are Ready, whether their versions fit the API's, and whether the API can reach them. */
import { messageOf } from "../../shared/failures";
import { type Finding, finding } from "../../shared/finding";
import { NODES, type Node, isReady, readiness } from "../../shared/nodes";
import type { Chore } from "../chore";

const MAX_SKEW = 3;
/** How many nodes a finding names, and how many that fail are asked again in a round. */
const FEW = 3;

export const nodes: Chore<object> = (_, { api, report }) => {
  let unreachable: string[] = [];
  let turn = 0;

  /** Asks one more node each round, and goes on asking those that failed. */
  async function tunnel(ready: readonly string[]): Promise<Finding> {
    if (ready.length === 0) return finding("tunnel", [], "there is no node to reach");
    const asked = new Set([...unreachable.filter((it) => ready.includes(it)), ready[turn++ % ready.length]!]);
    const answers = [...asked].slice(0, FEW).map((name) =>
      api.impatient.text("GET", `${NODES}/${name}/proxy/healthz`).then(
        () => [],
        (error: unknown) => [{ name, cause: messageOf(error) }],
      ),
    );
    const failures = (await Promise.all(answers)).flat();
    unreachable = failures.map(({ name }) => name);
    const problems = failures.map(
      ({ name, cause }) =>
        `the API cannot reach ${name}: ${cause}. Check its Konnectivity agent, and its way to the endpoint`,
    );
    return finding("tunnel", problems, "the API reaches the kubelets");
  }

  return async () => {
    const all = await api.impatient.list<Node>(NODES);
    const { gitVersion } = await api.impatient.send<{ gitVersion: string }>("GET", "/version");
    const ready = all.filter(isReady).map(({ metadata }) => metadata.name);
    const count = `${ready.length} of ${all.length} are Ready`;
    const causes = all
      .filter((node) => !isReady(node))
      .slice(0, FEW)
      .map((node) => `${node.metadata.name}: ${readiness(node)?.message ?? "it has not reported"}`);
    report([
      {
        ...finding("nodes", causes.length > 0 ? [count, ...causes] : [], count),
        gauges: { nodes: all.length, nodes_ready: ready.length },
      },
      versions(all, gitVersion),
      await tunnel(ready),
    ]);
    return 15;
  };
};

export function versions(all: readonly Node[], apiVersion: string): Finding {
  const minor = (version: string): number => Number(version.split(".")[1]);
  const running = all.map(({ status }) => status.nodeInfo.kubeletVersion).filter(Boolean);
  const groups = [...new Set(running)].sort().map((version) => ({
    count: `${running.filter((it) => it === version).length} of ${version}`,
    behind: minor(apiVersion) - minor(version),
  }));
  const problems = groups.map(
    ({ count, behind }) =>
      (behind < 0 || behind > MAX_SKEW) && `${count}, which an API of ${apiVersion} does not support. Replace them`,
  );
  return finding("node versions", problems, groups.map(({ count }) => count).join(", ") || "there is no node");
}
