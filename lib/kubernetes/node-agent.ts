import type { IPodSpec } from "kubernetes-models/v1";
import type { Manifest } from "./objects";

export const POD_NAME = { valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
export const POD_NAMESPACE = { valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } };
export const NODE_NAME = { valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } };

/**
 * A DaemonSet in `kube-system` that runs on every node, whatever its taints, under the service account of its name.
 * `pod` is the rest of the pod's spec.
 */
export function nodeAgent(name: string, pod: IPodSpec, annotations?: Record<string, string>): Manifest {
  const labels = { "k8s-app": name };
  return {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name, namespace: "kube-system", labels },
    spec: {
      selector: { matchLabels: labels },
      updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: "10%" } },
      template: {
        metadata: { labels, annotations },
        spec: {
          serviceAccountName: name,
          priorityClassName: "system-node-critical",
          nodeSelector: { "kubernetes.io/os": "linux" },
          tolerations: [{ operator: "Exists" }],
          ...pod,
        },
      },
    },
  };
}
