import { json } from "../../../core/terraform";
import { POD_NAME, POD_NAMESPACE, nodeAgent } from "../../../kubernetes/node-agent";
import type { Manifest } from "../../../kubernetes/objects";
import { accountSubject, permit, rule, serviceAccount } from "../../../kubernetes/rbac";
import type { ControlPlaneSettings } from "../../types";
import { configMap } from "./config-map";

const NAME = "flannel";
/** flanneld reads `net-conf.json` from here. */
const FOLDER = "/etc/kube-flannel";

/** The pod network: VXLAN between nodes, on UDP 8472. */
export function flannelObjects({ images, podCidr }: ControlPlaneSettings): Manifest[] {
  const network = { Network: podCidr, Backend: { Type: "vxlan" } };
  const plugins = [
    { type: "flannel", delegate: { hairpinMode: true, isDefaultGateway: true } },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  const config = { name: "config", mountPath: FOLDER };
  const rules = [
    rule("", ["pods"], ["get"]),
    rule("", ["nodes"], ["get", "list", "watch"]),
    rule("", ["nodes/status"], ["patch"]),
  ];
  return [
    serviceAccount(NAME),
    ...permit("virtual-clusters:flannel", rules, [accountSubject(NAME)]),
    configMap(NAME, {
      "net-conf.json": json(network),
      "cni-conf.json": json({ name: "cbr0", cniVersion: "0.3.1", plugins }),
    }),
    nodeAgent(NAME, {
      hostNetwork: true,
      initContainers: [
        {
          name: "plugin",
          image: images.flannelCniPlugin,
          command: ["cp", "-f", "/flannel", "/opt/cni/bin/flannel"],
          volumeMounts: [{ name: "plugins", mountPath: "/opt/cni/bin" }],
        },
        {
          name: "plugin-config",
          image: images.flannel,
          command: ["cp", "-f", `${FOLDER}/cni-conf.json`, "/etc/cni/net.d/10-flannel.conflist"],
          volumeMounts: [config, { name: "networks", mountPath: "/etc/cni/net.d" }],
        },
      ],
      containers: [
        {
          name: NAME,
          image: images.flannel,
          command: ["/opt/bin/flanneld", "--ip-masq", "--kube-subnet-mgr"],
          env: [
            { name: "POD_NAME", ...POD_NAME },
            { name: "POD_NAMESPACE", ...POD_NAMESPACE },
          ],
          resources: { requests: { cpu: "50m", memory: "48Mi" } },
          securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"] } },
          volumeMounts: [
            config,
            { name: "run", mountPath: "/run/flannel" },
            { name: "lock", mountPath: "/run/xtables.lock" },
          ],
        },
      ],
      volumes: [
        { name: "config", configMap: { name: NAME } },
        { name: "plugins", hostPath: { path: "/opt/cni/bin" } },
        { name: "networks", hostPath: { path: "/etc/cni/net.d" } },
        { name: "run", hostPath: { path: "/run/flannel" } },
        { name: "lock", hostPath: { path: "/run/xtables.lock", type: "FileOrCreate" } },
      ],
    }),
  ];
}
