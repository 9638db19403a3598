import type { IContainer, IPodSpec } from "kubernetes-models/v1";
import type { Manifest } from "../../../kubernetes/objects";
import { accountSubject, permit, rule, serviceAccount } from "../../../kubernetes/rbac";
import { DNS_PORT } from "../../dns/corefile";
import type { ControlPlaneSettings } from "../../types";
import { clusterDnsAddress } from "./bootstrap";
import { configMap } from "./config-map";

const NAME = "coredns";
const labels = { "k8s-app": "kube-dns" };
const metadata = { name: NAME, namespace: "kube-system", labels };

export function coreDnsObjects({ dns, serviceCidr }: ControlPlaneSettings): Manifest[] {
  const rules = [
    rule("", ["endpoints", "services", "pods", "namespaces"], ["list", "watch"]),
    rule("discovery.k8s.io", ["endpointslices"], ["list", "watch"]),
  ];
  const container: IContainer = {
    name: NAME,
    image: dns.image,
    command: ["/coredns", "-conf", "/etc/coredns/Corefile"],
    resources: { requests: { cpu: "50m", memory: "64Mi" } },
    livenessProbe: { httpGet: { port: 8080, path: "/health" }, initialDelaySeconds: 30, timeoutSeconds: 5 },
    readinessProbe: { httpGet: { port: 8181, path: "/ready" }, periodSeconds: 2 },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // The binary carries this as a file capability, and cannot start without it.
      capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
    },
    volumeMounts: [{ name: "config", mountPath: "/etc/coredns", readOnly: true }],
  };
  const pod: IPodSpec = {
    serviceAccountName: NAME,
    priorityClassName: "system-cluster-critical",
    dnsPolicy: "Default",
    nodeSelector: { "kubernetes.io/os": "linux" },
    tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }],
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: "kubernetes.io/hostname",
        whenUnsatisfiable: "ScheduleAnyway",
        labelSelector: { matchLabels: labels },
      },
    ],
    securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
    volumes: [{ name: "config", configMap: { name: NAME } }],
  };
  const selector = { matchLabels: labels };
  return [
    serviceAccount(NAME),
    ...permit("virtual-clusters:coredns", rules, [accountSubject(NAME)]),
    configMap(NAME, { Corefile: dns.corefile }),
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 2, selector, template: { metadata: { labels }, spec: pod } },
    },
    { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: { maxUnavailable: 1, selector } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { ...metadata, name: "kube-dns" },
      spec: {
        clusterIP: clusterDnsAddress(serviceCidr),
        selector: labels,
        ports: [
          { name: "dns", protocol: "UDP", port: 53, targetPort: DNS_PORT },
          { name: "dns-tcp", protocol: "TCP", port: 53, targetPort: DNS_PORT },
          { name: "metrics", protocol: "TCP", port: 9153 },
        ],
      },
    },
  ];
}
