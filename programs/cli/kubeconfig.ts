import { existsSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { parse } from "yaml";
import { tokenPeriod } from "../shared/account-tokens";
import { Cluster } from "./cluster";
import type { ClusterOptions } from "./commands/cluster-options";

export async function fetchKubeconfig(name: string, options: ClusterOptions & { output?: string }): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const content = `${await cluster.kubeconfig()}\n`;
  const endsAt = new Date(tokenPeriod((await cluster.api()).connection().token ?? "").to).toISOString();
  if (Date.parse(endsAt) < Date.now()) {
    throw new Error(`The kubeconfig of ${cluster.name} ended at ${endsAt}. ${cluster.keeperLogHint}`);
  }
  const { output } = options;
  if (output === undefined) {
    process.stdout.write(content);
    return;
  }
  if (existsSync(output) && !isReplaceable(readFileSync(output, "utf8"), cluster.name)) {
    throw new Error(`${output} holds something other than this cluster's kubeconfig. Name another file.`);
  }
  const file = await open(output, "w", 0o600);
  await file.chmod(0o600);
  await file.writeFile(content);
  await file.close();
  console.error(`Wrote ${output}, which works until ${endsAt}.`);
}

/**
 * The file may well be ~/.kube/config, with the only copy of other clusters' keys. Or it is our own JSON, which kubectl
 * turns into YAML at any change, such as of the default namespace.
 */
function isReplaceable(content: string, clusterName: string): boolean {
  try {
    const { clusters, users } = parse(content, { logLevel: "error" }) as Record<
      "clusters" | "users",
      { name: string }[]
    >;
    return [clusters, users].every((list) => list.length === 1 && list[0]?.name === clusterName);
  } catch {
    return content.trim() === "";
  }
}
