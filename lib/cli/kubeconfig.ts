import { existsSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tokenPeriod } from "../keeper/account-tokens";
import { Cluster } from "./cluster";
import type { ClusterOptions } from "./commands/cluster-options";

export async function fetchKubeconfig(name: string, options: ClusterOptions & { output?: string }): Promise<void> {
  const cluster = await Cluster.find(name, options);
  const content = `${await cluster.kubeconfig()}\n`;
  const endsAt = new Date(tokenPeriod((await cluster.api()).connection().token ?? "").to).toISOString();
  if (Date.parse(endsAt) < Date.now()) {
    throw new Error(
      `The kubeconfig of ${cluster.name} ended at ${endsAt}. On the host, see: kubectl logs --namespace ${cluster.name} deployment/keeper`,
    );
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

/** The file may well be ~/.kube/config, with the only copy of other clusters' keys. */
function isReplaceable(content: string, clusterName: string): boolean {
  try {
    const { users } = JSON.parse(content) as { users: { name: string }[] };
    return users.every(({ name }) => name === clusterName);
  } catch {
    return content.trim() === "";
  }
}
