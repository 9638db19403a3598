import { Construct } from "constructs";
import { FORWARDER_ADDRESS } from "../../contracts/ports";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import { flags } from "../../workloads/flags";
import type { HostNamespace } from "../../workloads/host-namespace";
import type { Container } from "../../workloads/pod-template";
import { Deployment } from "../../workloads/replicated";
import { podLabels } from "../../workloads/workload";
import type { ControlPlaneSettings } from "../types";
import { type ApiClients, CLIENT_VOLUMES, KUBECONFIG } from "./api-client";
import { KONNECTIVITY_AGENT, KONNECTIVITY_PORT, KONNECTIVITY_SERVER_USER, mounts, tls } from "./layout";

const NAME = "konnectivity";
/** Where the API server asks for a connection. */
const PROXY_PORT = 8090;
const HEALTH = { port: 8092, path: "/healthz" };

/**
 * Sends what the API server dials in the cluster (kubelets, webhooks, aggregated APIs) through the tunnel.
 * `ca` verifies the tunnel's server, and `client` is a certificate of the front proxy's authority.
 */
export function egressSelector(namespace: HostNamespace, ca: string, client: ReturnType<typeof tls>): object {
  const tcp = {
    url: `https://${namespace.serviceHost(NAME)}:${PROXY_PORT}`,
    tlsConfig: { caBundle: ca, clientCert: client.certificate, clientKey: client.key },
  };
  return {
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [{ name: "cluster", connection: { proxyProtocol: "HTTPConnect", transport: { tcp } } }],
  };
}

export interface KonnectivityServerProps extends Pick<ControlPlaneSettings, "namespace" | "endpoint"> {
  readonly image: string;
  readonly replicas: number;
  /** The API server's certificate. Only its authority's is mounted. */
  readonly proxyClient: SecretOrConfigMap;
  readonly clients: ApiClients;
}

/**
 * The server end of the tunnel, which agents on the nodes dial.
 *
 * It has pods of its own, so that a rollout of the API server ends no tunnel. Beside an API server it would exit while
 * that still serves, and the load balancer would send requests to a new pod that no agent has reached yet.
 */
export class KonnectivityServer extends Construct {
  public readonly workload: Deployment;

  constructor(scope: Construct, id: string, props: KonnectivityServerProps) {
    super(scope, id);
    const { namespace, endpoint, image, replicas } = props;
    const labels = podLabels(NAME);
    const serves = { dnsNames: [namespace.serviceHost(NAME)], ipAddresses: [FORWARDER_ADDRESS] };
    this.workload = new Deployment(this, "workload", {
      namespace,
      name: NAME,
      replicas,
      zones: endpoint.zoneNames,
      volumes: {
        ...props.clients.volumes(NAME, KONNECTIVITY_SERVER_USER, serves),
        proxy: { ...props.proxyClient, keys: ["ca.crt"] },
      },
      containers: [server(image, replicas)],
      dependsOn: [
        namespace.addService(this, NAME, { selector: labels, ports: [{ name: "proxy", port: PROXY_PORT }] }),
        ...endpoint.addListener("tunnel", {
          port: KONNECTIVITY_PORT,
          targetPort: KONNECTIVITY_PORT,
          podLabels: labels,
          beforeReady: true,
        }),
      ],
    });
  }
}

function server(image: string, replicas: number): Container {
  const { certificate, key } = tls("client");
  return {
    name: NAME,
    image,
    env: { POD_NAME: { field: "metadata.name" } },
    command: [
      "/proxy-server",
      ...flags({
        mode: "http-connect",
        "server-port": PROXY_PORT,
        "server-cert": certificate,
        "server-key": key,
        // Of the front proxy's authority, only the API server has a certificate.
        "server-ca-cert": tls("proxy").ca,
        "agent-port": KONNECTIVITY_PORT,
        "cluster-cert": certificate,
        "cluster-key": key,
        "health-port": HEALTH.port,
        "agent-namespace": "kube-system",
        "agent-service-account": KONNECTIVITY_AGENT,
        "authentication-audience": KONNECTIVITY_SERVER_USER,
        kubeconfig: KUBECONFIG,
        // A kubelet is reached by its own node's agent, and all else by one on the pod network, while there is one.
        "proxy-strategies": "destHost,defaultRoute,default",
        // Each server holds a Lease, by which agents learn of a new one without dialling to find out.
        "server-id": "$(POD_NAME)",
        "server-count": replicas,
        "enable-lease-controller": true,
        // An agent that has gone silent gets requests until a ping goes unanswered.
        "keepalive-time": "15s",
        "graceful-shutdown-timeout": "5s",
      }),
    ],
    ports: { proxy: PROXY_PORT, agents: KONNECTIVITY_PORT },
    mounts: mounts("proxy", ...CLIENT_VOLUMES),
    requests: { cpu: "10m", memory: "32Mi" },
    liveness: HEALTH,
    // Its own /readyz waits for an agent, and a new cluster has no node. So agents get a head start instead.
    readiness: { ...HEALTH, delaySeconds: 10 },
  };
}
