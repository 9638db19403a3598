import { installCrd } from "../host/addons";
import type { KubeClient } from "../host/client";

const NAMESPACE = "vcluster-platform";

/** Makes the objects by which a vCluster Platform is known to be there. It has no pod: it launches no nodes. */
export async function installPlatform(client: KubeClient): Promise<void> {
  for (const name of [NAMESPACE, "p-default"]) await client.call("POST", "/api/v1/namespaces", { metadata: { name } });
  const labels = { app: "loft" };
  const metadata = { name: "loft", labels };
  const pod = { metadata: { labels }, spec: { containers: [{ name: "manager", image: "vcluster-platform" }] } };
  await Promise.all([
    client.call("POST", `/api/v1/namespaces/${NAMESPACE}/services`, {
      metadata,
      spec: { selector: labels, ports: [{ port: 443 }] },
    }),
    client.call("POST", `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`, {
      metadata,
      spec: { replicas: 0, selector: { matchLabels: labels }, template: pod },
    }),
    client.call("POST", `/api/v1/namespaces/${NAMESPACE}/secrets`, {
      metadata: { name: "loft-manager-config" },
      stringData: { config: "loftHost: platform.sandbox.test\n" },
    }),
    installCrd(client, "storage.loft.sh", "v1", "AccessKey", "Cluster"),
    installCrd(client, "management.loft.sh", "v1", "NodeProvider", "Cluster"),
    installCrd(client, "management.loft.sh", "v1", "VirtualClusterInstance"),
  ]);
}
