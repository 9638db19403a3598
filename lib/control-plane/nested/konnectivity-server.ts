import { type Container, flags } from "../../host/pod-template";
import { CLIENT_VOLUMES, KUBECONFIG } from "./api-client";
import { KONNECTIVITY_AGENT, KONNECTIVITY_PORT, KONNECTIVITY_SERVER_USER, folder, mounts, tls } from "./layout";

const SOCKET = `${folder("tunnel")}/konnectivity.socket`;
const HEALTH_PORT = 8092;

/** Sends what the API server dials in the cluster (kubelets, webhooks, aggregated APIs) through the tunnel. */
export const EGRESS_SELECTOR = {
  apiVersion: "apiserver.k8s.io/v1beta1",
  kind: "EgressSelectorConfiguration",
  egressSelections: [
    { name: "cluster", connection: { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: SOCKET } } } },
  ],
};

/** The server end of the tunnel, beside each API server. Agents on the nodes dial it. */
export function konnectivityServer(image: string, replicas: number): Container {
  const { certificate, key } = tls("serving");
  return {
    name: "konnectivity",
    image,
    env: { POD_NAME: { field: "metadata.name" } },
    command: [
      "/proxy-server",
      ...flags({
        mode: "http-connect",
        "uds-name": SOCKET,
        "server-port": 0,
        "agent-port": KONNECTIVITY_PORT,
        "health-port": HEALTH_PORT,
        "cluster-cert": certificate,
        "cluster-key": key,
        "server-id": "$(POD_NAME)",
        "server-count": replicas,
        "agent-namespace": "kube-system",
        "agent-service-account": KONNECTIVITY_AGENT,
        "authentication-audience": KONNECTIVITY_SERVER_USER,
        kubeconfig: KUBECONFIG,
        // Load balancers and NAT gateways forget a flow that is quiet for 350 s.
        "keepalive-time": "2m",
      }),
    ],
    ports: { konnectivity: KONNECTIVITY_PORT },
    mounts: mounts("serving", "tunnel", ...CLIENT_VOLUMES),
    requests: { cpu: "10m", memory: "32Mi" },
    // No readiness probe: it is ready only once an agent has connected, and a new cluster has no node.
    liveness: { port: HEALTH_PORT, path: "/healthz" },
  };
}
