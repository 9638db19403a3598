import { kubeconfig } from "../../../contracts/kubeconfig";
import { SERVICE_ACCOUNT_FOLDER } from "../../../contracts/names";
import { FORWARDER_ADDRESS } from "../../../contracts/ports";
import { json } from "../../../core/terraform";
import { NODE_NAME, nodeAgent } from "../../../kubernetes/node-agent";
import type { Manifest } from "../../../kubernetes/objects";
import { accountSubject, bindClusterRole, serviceAccount } from "../../../kubernetes/rbac";
import type { ControlPlaneSettings } from "../../types";
import { API_SERVER_PORT } from "../layout";
import { configMap } from "./config-map";

const NAME = "kube-proxy";
const FOLDER = "/var/lib/kube-proxy";

export function kubeProxyObjects({ images, podCidr }: ControlPlaneSettings): Manifest[] {
  // Straight to the forwarder: the `kubernetes` Service works only once kube-proxy does.
  const server = `https://${FORWARDER_ADDRESS}:${API_SERVER_PORT}`;
  const access = kubeconfig(
    "default",
    { server, "certificate-authority": `${SERVICE_ACCOUNT_FOLDER}/ca.crt` },
    { tokenFile: `${SERVICE_ACCOUNT_FOLDER}/token` },
  );
  const config = {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    clientConnection: { kubeconfig: `${FOLDER}/kubeconfig` },
    clusterCIDR: podCidr,
    mode: "iptables",
    // The kernel sizes its connection table by the node's memory, which suits small and large instances alike.
    conntrack: { maxPerCore: 0 },
  };
  return [
    serviceAccount(NAME),
    bindClusterRole("virtual-clusters:kube-proxy", "system:node-proxier", [accountSubject(NAME)]),
    configMap(NAME, { config: json(config), kubeconfig: json(access) }),
    nodeAgent(NAME, {
      hostNetwork: true,
      containers: [
        {
          name: NAME,
          image: images.kubeProxy,
          command: ["/usr/local/bin/kube-proxy", `--config=${FOLDER}/config`, "--hostname-override=$(NODE_NAME)"],
          env: [{ name: "NODE_NAME", ...NODE_NAME }],
          resources: { requests: { cpu: "50m", memory: "48Mi" } },
          securityContext: { privileged: true },
          volumeMounts: [
            { name: "config", mountPath: FOLDER },
            { name: "lock", mountPath: "/run/xtables.lock" },
            { name: "modules", mountPath: "/lib/modules", readOnly: true },
          ],
        },
      ],
      volumes: [
        { name: "config", configMap: { name: NAME } },
        { name: "lock", hostPath: { path: "/run/xtables.lock", type: "FileOrCreate" } },
        { name: "modules", hostPath: { path: "/lib/modules" } },
      ],
    }),
  ];
}
