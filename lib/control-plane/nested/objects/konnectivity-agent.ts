import type { IContainer, IEnvVar, IPodSpec } from "kubernetes-models/v1";
import { FORWARDER_ADDRESS } from "../../../contracts/ports";
import { POD_NAME, nodeAgent } from "../../../kubernetes/node-agent";
import type { Manifest } from "../../../kubernetes/objects";
import { type Subject, accountSubject, bindClusterRole, permit, rule, serviceAccount } from "../../../kubernetes/rbac";
import { flags } from "../../../workloads/flags";
import type { ControlPlaneSettings } from "../../types";
import { API_SERVER_PORT, KONNECTIVITY_AGENT, KONNECTIVITY_PORT, KONNECTIVITY_SERVER_USER } from "../layout";

const FOLDER = "/var/run/konnectivity";
const HEALTH_PORT = 8093;
const SERVER: Subject = { kind: "User", name: KONNECTIVITY_SERVER_USER };

/**
 * The nodes' end of the tunnel, and what its server may do in the cluster.
 *
 * One connection that nobody reads stalls every other through its agent. So kubelets, with their logs, have an agent
 * each, and webhooks and aggregated APIs have two that carry nothing else.
 */
export function konnectivityObjects({ images }: ControlPlaneSettings): Manifest[] {
  const leases = (name: string, verbs: string[], subject: Subject): Manifest[] =>
    permit(`virtual-clusters:${name}`, [rule("coordination.k8s.io", ["leases"], verbs)], [subject], "kube-system");
  return [
    serviceAccount(KONNECTIVITY_AGENT),
    bindClusterRole("virtual-clusters:konnectivity", "system:auth-delegator", [SERVER]),
    ...leases("konnectivity-server", ["get", "list", "create", "update", "delete"], SERVER),
    ...leases(KONNECTIVITY_AGENT, ["list", "watch"], accountSubject(KONNECTIVITY_AGENT)),
    kubeletAgents(images.konnectivityAgent),
    serviceAgents(images.konnectivityAgent),
  ];
}

/** They need neither the pod network nor kube-proxy, so `kubectl logs` works while those do not. */
function kubeletAgents(image: string): Manifest {
  return nodeAgent(KONNECTIVITY_AGENT, {
    hostNetwork: true,
    ...agentPod(image, "ipv4=$(NODE_IP)", "127.0.0.1", [
      { name: "NODE_IP", valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } },
      { name: "KUBERNETES_SERVICE_HOST", value: FORWARDER_ADDRESS },
      { name: "KUBERNETES_SERVICE_PORT", value: String(API_SERVER_PORT) },
    ]),
  });
}

/** Each reads the Leases through the `kubernetes` Service before it connects, so it is on a node where Services work. */
function serviceAgents(image: string): Manifest {
  const name = "konnectivity-service-agent";
  const labels = { "k8s-app": name };
  const selector = { matchLabels: labels };
  const spec: IPodSpec = {
    serviceAccountName: KONNECTIVITY_AGENT,
    priorityClassName: "system-cluster-critical",
    nodeSelector: { "kubernetes.io/os": "linux" },
    tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }],
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: "kubernetes.io/hostname",
        whenUnsatisfiable: "ScheduleAnyway",
        labelSelector: selector,
      },
    ],
    ...agentPod(image, "default-route=true"),
  };
  // The nodes' own agents take over while neither runs, so these hold up no drain and keep no node.
  const annotations = { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "kube-system", labels },
    spec: { replicas: 2, selector, template: { metadata: { labels, annotations }, spec } },
  };
}

/** `identifiers` says which destinations the server picks the agent for. */
function agentPod(image: string, identifiers: string, healthHost?: string, env: readonly IEnvVar[] = []): IPodSpec {
  const sources = [
    { serviceAccountToken: { path: "token", audience: KONNECTIVITY_SERVER_USER } },
    { configMap: { name: "kube-root-ca.crt" } },
  ];
  const health = { host: healthHost, port: HEALTH_PORT };
  const agent: IContainer = {
    name: "agent",
    image,
    command: [
      "/proxy-agent",
      ...flags({
        "proxy-server-host": FORWARDER_ADDRESS,
        "proxy-server-port": KONNECTIVITY_PORT,
        "ca-cert": `${FOLDER}/ca.crt`,
        "service-account-token-path": `${FOLDER}/token`,
        "agent-id": "$(POD_NAME)",
        "agent-identifiers": identifiers,
        "health-server-host": healthHost,
        "health-server-port": HEALTH_PORT,
        // It dials only while it lacks a server. The count that servers state covers for one that has no Lease.
        "count-server-leases": true,
        "server-count-source": "max",
        // How soon it notices that a NAT gateway has forgotten its flow. The server allows no less.
        "keepalive-time": "30s",
        "sync-interval-cap": "3s",
      }),
    ],
    env: [{ name: "POD_NAME", ...POD_NAME }, ...env],
    resources: { requests: { cpu: "10m", memory: "32Mi" } },
    // It answers only once it has read the Leases, and a restart would not bring the API any closer.
    readinessProbe: { httpGet: { ...health, path: "/readyz" }, periodSeconds: 2, timeoutSeconds: 10 },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "credentials", mountPath: FOLDER, readOnly: true }],
  };
  return {
    // On SIGTERM it only tells the servers to prefer others, and goes on until it is killed.
    terminationGracePeriodSeconds: 5,
    securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
    containers: [agent],
    volumes: [{ name: "credentials", projected: { sources } }],
  };
}
