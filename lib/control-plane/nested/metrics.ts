import { Construct } from "constructs";
import { ETCD } from "../../contracts/etcd";
import { KEEPER, KEEPER_PORT } from "../../contracts/keeper-settings";
import { refuse } from "../../core/errors";
import { json, text } from "../../core/terraform";
import { tcpPorts } from "../../kubernetes/network-policy";
import type { IPki } from "../../pki/types";
import type { HostNamespace } from "../../workloads/host-namespace";
import { alertRules } from "./alert-rules";
import { API_SERVER, API_SERVER_PORT, CONTROLLER_PORTS, ETCD_PORTS } from "./layout";
import type { NestedOptions } from "./options";

const NAME = "metrics";
const NAME_LABEL = "app.kubernetes.io/name";
const PORTS = { [API_SERVER]: API_SERVER_PORT, ...CONTROLLER_PORTS, [ETCD]: ETCD_PORTS.metrics, [KEEPER]: KEEPER_PORT };

type MetricsOptions = NonNullable<NestedOptions["metrics"]>;

/** Lets a Prometheus on the host scrape the control plane and the keeper, with a certificate that can read nothing else. */
export class Metrics extends Construct {
  constructor(scope: Construct, id: string, namespace: HostNamespace, pki: IPki, options: MetricsOptions) {
    super(scope, id);
    const { prometheusNamespace, podMonitor } = options;
    refuse(this, [!prometheusNamespace && "prometheusNamespace is empty. Name the namespace that Prometheus runs in."]);
    const pods = { matchExpressions: [{ key: NAME_LABEL, operator: "In" as const, values: Object.keys(PORTS) }] };
    namespace.addNetworkPolicy(this, NAME, {
      podSelector: pods,
      policyTypes: ["Ingress"],
      ingress: [
        {
          from: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": text(prometheusNamespace) } } }],
          ports: tcpPorts(...Object.values(PORTS)),
        },
      ],
    });
    // Kubernetes itself binds this group to its health and metrics paths.
    const { name } = pki.issue(NAME, {
      authority: "cluster",
      commonName: "prometheus",
      organization: "system:monitoring",
      usages: ["client"],
    });
    const rules = alertRules(namespace.name);
    namespace.addConfigMap(this, "alert-rules", { "rules.yaml": json(rules) });
    if (!podMonitor) return;

    const client = { cert: { secret: { name, key: "tls.crt" } }, keySecret: { name, key: "tls.key" } };
    const server = { ca: { secret: { name, key: "ca.crt" } }, serverName: "kubernetes" };
    const podMetricsEndpoints = [
      { port: "api", scheme: "https", tlsConfig: { ...client, ...server } },
      // The controllers sign their own serving certificates. A client certificate gives a false server nothing.
      { port: "https", scheme: "https", tlsConfig: { ...client, insecureSkipVerify: true } },
      { port: "metrics" },
    ];
    namespace.addObjects(this, NAME, [
      {
        apiVersion: "monitoring.coreos.com/v1",
        kind: "PodMonitor",
        metadata: { name: "control-plane", labels: podMonitor.labels },
        spec: { selector: pods, jobLabel: NAME_LABEL, podMetricsEndpoints },
      },
      {
        apiVersion: "monitoring.coreos.com/v1",
        kind: "PrometheusRule",
        metadata: { name: "control-plane", labels: podMonitor.labels },
        spec: rules,
      },
    ]);
  }
}
