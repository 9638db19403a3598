import type { KubernetesObject } from "../../../core/kubernetes";
import { NODE_NAME, nodeAgent } from "../../../core/node-agent";
import { bindClusterRole, serviceAccount } from "../../../core/rbac";
import { flags } from "../../../host/pod-template";
import { FORWARDER_ADDRESS } from "../../node-forward";
import type { ControlPlaneSettings } from "../../types";
import { KONNECTIVITY_AGENT, KONNECTIVITY_PORT, KONNECTIVITY_SERVER_USER } from "../layout";

const FOLDER = "/var/run/konnectivity";
const HEALTH = { host: "127.0.0.1", port: 8093 };

/** The nodes' end of the tunnel, and the server's right to check an agent's token. */
export function konnectivityObjects({ images }: ControlPlaneSettings): KubernetesObject[] {
  const sources = [
    { serviceAccountToken: { path: "token", audience: KONNECTIVITY_SERVER_USER } },
    { configMap: { name: "kube-root-ca.crt" } },
  ];
  return [
    serviceAccount(KONNECTIVITY_AGENT),
    bindClusterRole("virtual-clusters:konnectivity", "system:auth-delegator", [
      { kind: "User", name: KONNECTIVITY_SERVER_USER },
    ]),
    nodeAgent(KONNECTIVITY_AGENT, {
      // On the node's network, so that `kubectl logs` works while the pod network does not.
      hostNetwork: true,
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
      containers: [
        {
          name: "agent",
          image: images.konnectivityAgent,
          command: [
            "/proxy-agent",
            ...flags({
              "proxy-server-host": FORWARDER_ADDRESS,
              "proxy-server-port": KONNECTIVITY_PORT,
              "ca-cert": `${FOLDER}/ca.crt`,
              "service-account-token-path": `${FOLDER}/token`,
              "agent-id": "$(NODE_NAME)",
              "health-server-host": HEALTH.host,
              "health-server-port": HEALTH.port,
              // Keeps looking for servers, so that it finds the new pods of a rollout.
              "sync-forever": true,
            }),
          ],
          env: [{ name: "NODE_NAME", ...NODE_NAME }],
          resources: { requests: { cpu: "10m", memory: "32Mi" } },
          livenessProbe: { httpGet: { ...HEALTH, path: "/healthz" }, timeoutSeconds: 10 },
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ["ALL"] },
          },
          volumeMounts: [{ name: "credentials", mountPath: FOLDER, readOnly: true }],
        },
      ],
      volumes: [{ name: "credentials", projected: { sources } }],
    }),
  ];
}
