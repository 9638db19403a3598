import type { INetworkPolicySpec } from "kubernetes-models/networking.k8s.io/v1";
import { literalItems } from "../../core/errors";
import { text } from "../../core/terraform";
import { type Values, valueAt } from "../../core/value-path";
import { DNS_PORTS, tcpPorts } from "../../kubernetes/network-policy";
import { hostApiEgress } from "../../workloads/host-api";
import { PLATFORM_NAME } from "../platform/prerequisite";
import { POD_PORT, podLabels } from "./layout";
import { type Store, storeOf } from "./stores";

/** The usual ports of each kind of outside store. The chart's own policy can open another. */
const STORE_PORTS: Partial<Record<Store, readonly number[]>> = {
  "database.external": [3306, 5432],
  "etcd.external": [2379],
};

/** What vCluster needs beyond its namespace and the endpoint. */
export function networkPolicy(release: string, platformNamespace: string, values: Values): INetworkPolicySpec {
  const platform = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": platformNamespace } },
    podSelector: { matchLabels: { app: PLATFORM_NAME } },
  };
  // An ingress controller, a gateway or Prometheus may run anywhere on the host.
  const opened =
    ["ingress", "tlsRoute", "serviceMonitor"].some((it) => valueAt(values, `controlPlane.${it}.enabled`)) ||
    valueAt(values, "controlPlane.service.spec.type") === "NodePort";
  const anywhere = hostApiEgress(STORE_PORTS[storeOf(values)]);
  // Under the VPC CNI a range that any policy excepts loses all that is allowed to anywhere, unless a rule names it.
  const excepted = exceptedRanges(values).map((cidr) => ({ ipBlock: { cidr: text(cidr) } }));
  const again = excepted.length > 0 ? [{ to: excepted, ports: [...anywhere.ports, ...DNS_PORTS] }] : [];
  return {
    podSelector: { matchLabels: podLabels(release) },
    policyTypes: ["Ingress", "Egress"],
    ingress: [{ from: opened ? undefined : [platform], ports: tcpPorts(POD_PORT) }],
    egress: [{ to: [platform] }, anywhere, ...again],
  };
}

/** The ranges that the user's rules for the chart's own policy leave out. */
function exceptedRanges(values: Values): string[] {
  const items = (list: unknown): Values[] => (Array.isArray(list) ? list : []);
  return items(valueAt(values, "policies.networkPolicy.controlPlane.egress"))
    .flatMap((rule) => items(valueAt(rule, "to")))
    .flatMap((peer) => literalItems(items(valueAt(peer, "ipBlock.except")).map(String)));
}
