import { DEFAULT_KUBERNETES_VERSION, pinnedImages } from "../../../../lib/contracts/versions";
import type { KubeClient } from "../../host/client";
import { HOST_API } from "../addresses";

export const DNS_SERVICE_ADDRESS = "172.20.0.10";

/** As on EKS, so that a control plane meets the same caching of names that do not exist yet. */
const COREFILE = `.:53 {
  errors
  ready
  kubernetes cluster.local in-addr.arpa ip6.arpa {
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }
  forward . /etc/resolv.conf
  cache 30
}
`;

/** Gives the host's pods the two Services that they count on: `kubernetes` and `kube-dns`. */
export async function installServices(client: KubeClient): Promise<void> {
  await client.call("POST", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", {
    metadata: { name: "kubernetes", labels: { "kubernetes.io/service-name": "kubernetes" } },
    addressType: "IPv4",
    endpoints: [{ addresses: [HOST_API.address] }],
    ports: [{ name: "https", port: HOST_API.port }],
  });

  const system = "/api/v1/namespaces/kube-system";
  const metadata = { name: "coredns", labels: { "k8s-app": "kube-dns" } };
  await client.call("POST", `${system}/serviceaccounts`, { metadata });
  await client.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata,
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "ServiceAccount", name: "coredns", namespace: "kube-system" }],
  });
  await client.call("POST", `${system}/configmaps`, { metadata, data: { Corefile: COREFILE } });
  await client.call("POST", `${system}/services`, {
    metadata: { ...metadata, name: "kube-dns" },
    spec: {
      clusterIP: DNS_SERVICE_ADDRESS,
      selector: metadata.labels,
      ports: ["UDP", "TCP"].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 53 })),
    },
  });
  const container = {
    name: "coredns",
    image: pinnedImages(DEFAULT_KUBERNETES_VERSION).coreDns,
    args: ["-conf", "/etc/coredns/Corefile"],
    volumeMounts: [{ name: "config", mountPath: "/etc/coredns" }],
  };
  await client.call("POST", `${system}/pods`, {
    metadata,
    spec: {
      serviceAccountName: "coredns",
      dnsPolicy: "Default",
      containers: [container],
      volumes: [{ name: "config", configMap: { name: "coredns" } }],
    },
  });
}
