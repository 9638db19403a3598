import type {
  INetworkPolicyEgressRule,
  INetworkPolicyPeer,
  INetworkPolicySpec,
} from "kubernetes-models/networking.k8s.io/v1";
import { literalItems } from "../../core/errors";
import { text } from "../../core/terraform";
import { type Values, hasContent, valueAt } from "../../core/value-path";
import { DNS_PORTS, tcpPorts } from "../../kubernetes/network-policy";
import { hostApiEgress } from "../../workloads/host-api";
import { PLATFORM_NAME } from "../platform/prerequisite";
import { POD_PORT, podLabels } from "./layout";
import { storePorts } from "./stores";

const POD_IDENTITY_AGENT = { to: [{ ipBlock: { cidr: "169.254.170.23/32" } }], ports: tcpPorts(80) };
const DATABASE = "controlPlane.backingStore.database.external";
/** The values with which vCluster calls AWS as its service account. */
const CALLS_AWS = ["snapshots", `${DATABASE}.identityProvider`, `${DATABASE}.connector`];

/** What vCluster needs beyond its namespace and the endpoint. */
export function networkPolicy(release: string, platformNamespace: string, values: Values): INetworkPolicySpec {
  const platform = platformPods(platformNamespace);
  // An ingress controller, a gateway or Prometheus may run anywhere on the host.
  const opened =
    ["ingress", "tlsRoute", "serviceMonitor"].some((it) => valueAt(values, `controlPlane.${it}.enabled`)) ||
    valueAt(values, "controlPlane.service.spec.type") === "NodePort";
  const anywhere = hostApiEgress(storePorts(values));
  // Under the VPC CNI a range that any policy excepts loses all that is allowed to anywhere, unless a rule names it.
  const excepted = exceptedRanges(values).map((cidr) => ({ ipBlock: { cidr: text(cidr) } }));
  const again = excepted.length > 0 ? [{ to: excepted, ports: [...anywhere.ports, ...DNS_PORTS] }] : [];
  return {
    podSelector: { matchLabels: podLabels(release) },
    policyTypes: ["Ingress", "Egress"],
    ingress: [{ from: opened ? undefined : [platform], ports: tcpPorts(POD_PORT) }],
    egress: [{ to: [platform] }, anywhere, ...again, ...credentials(values)],
  };
}

/** For the pod that `vcluster restore` starts. It has vCluster's account and settings, and writes to the same store. */
export function restorePolicy(platformNamespace: string, values: Values): INetworkPolicySpec {
  // With a connector, it is the Platform that says where the database is.
  const platform = hasContent(valueAt(values, `${DATABASE}.connector`))
    ? [{ to: [platformPods(platformNamespace)] }]
    : [];
  return {
    podSelector: { matchLabels: { app: "vcluster-snapshot" } },
    policyTypes: ["Egress"],
    egress: [hostApiEgress(storePorts(values)), ...platform, ...credentials(values)],
  };
}

function platformPods(namespace: string): INetworkPolicyPeer {
  return {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    podSelector: { matchLabels: { app: PLATFORM_NAME } },
  };
}

function credentials(values: Values): INetworkPolicyEgressRule[] {
  return CALLS_AWS.some((path) => hasContent(valueAt(values, path))) ? [POD_IDENTITY_AGENT] : [];
}

/** The ranges that the user's rules for the chart's own policy leave out. */
function exceptedRanges(values: Values): string[] {
  const items = (list: unknown): Values[] => (Array.isArray(list) ? list : []);
  return items(valueAt(values, "policies.networkPolicy.controlPlane.egress"))
    .flatMap((rule) => items(valueAt(rule, "to")))
    .flatMap((peer) => literalItems(items(valueAt(peer, "ipBlock.except")).map(String)));
}
