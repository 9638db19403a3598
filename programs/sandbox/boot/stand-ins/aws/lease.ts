import type { KubeClient } from "../../../host/client";
import { unless } from "./watched";

/** Makes the calls of a leader election once, so that missing rights show. It holds no election. */
export async function takeLease(api: KubeClient, name: string, namespace = "kube-system"): Promise<void> {
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
  await api.call("POST", leases, { metadata: { name } }).catch(unless(409));
  await api.call("PUT", `${leases}/${name}`, await api.call("GET", `${leases}/${name}`));
}
