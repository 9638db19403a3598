import type { KubeClient } from "./client";

/** Makes the objects by which an EKS add-on is known to be there. None of its programs run. */
export async function installAddon(
  client: KubeClient,
  addon: string,
  configuration: Readonly<Record<string, unknown>> = {},
): Promise<void> {
  if (addon === "vpc-cni") {
    await client.call("POST", "/api/v1/namespaces/kube-system/configmaps", {
      metadata: { name: "amazon-vpc-cni" },
      data: { "enable-network-policy-controller": String(configuration.enableNetworkPolicy ?? false) },
    });
  }
  if (addon === "eks-pod-identity-agent") {
    const labels = { "app.kubernetes.io/name": addon };
    const spec = { nodeSelector: { "virtual-clusters/no-node": "true" }, containers: [{ name: addon, image: addon }] };
    await client.call("POST", "/apis/apps/v1/namespaces/kube-system/daemonsets", {
      metadata: { name: addon, labels },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
  }
}

/** A CRD that takes any content. */
export async function installCrd(
  client: KubeClient,
  group: string,
  version: string,
  kind: string,
  scope = "Namespaced",
): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  await client.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
}
