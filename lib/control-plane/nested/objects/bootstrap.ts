/** What `kubeadm join` expects to find, and the permissions that let a kubelet get and renew its certificates. */
import { addressIn } from "../../../contracts/ipv4";
import { API_PORT } from "../../../contracts/ports";
import { releaseOf } from "../../../contracts/versions";
import { json } from "../../../core/terraform";
import type { Manifest } from "../../../kubernetes/objects";
import { type Subject, bindClusterRole, permit, rule } from "../../../kubernetes/rbac";
import type { ControlPlaneSettings } from "../../types";
import { configMap } from "./config-map";

const JOINING: Subject = { kind: "Group", name: "system:bootstrappers:kubeadm:default-node-token" };
const NODES: Subject = { kind: "Group", name: "system:nodes" };
const SELF_RENEWAL = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";

export function clusterDnsAddress(serviceCidr: string): string {
  return addressIn(serviceCidr, 10);
}

export function bootstrapObjects(settings: ControlPlaneSettings): Manifest[] {
  const cluster = {
    apiVersion: "kubeadm.k8s.io/v1beta4",
    kind: "ClusterConfiguration",
    clusterName: settings.namespace.name,
    kubernetesVersion: `v${releaseOf(settings.kubernetesVersion)}`,
    controlPlaneEndpoint: `${settings.endpoint.hostname}:${API_PORT}`,
    networking: {
      podSubnet: settings.podCidr,
      serviceSubnet: settings.serviceCidr,
      dnsDomain: settings.dns.clusterDomain,
    },
  };
  // kubeadm fills in the rest, with webhook authorization and no anonymous access.
  const kubelet = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    cgroupDriver: "systemd",
    clusterDNS: [clusterDnsAddress(settings.serviceCidr)],
    clusterDomain: settings.dns.clusterDomain,
    rotateCertificates: true,
    serverTLSBootstrap: true,
  };
  const readSettings = rule("", ["configmaps"], ["get"], ["kubeadm-config", "kubelet-config"]);
  return [
    configMap("kubeadm-config", { ClusterConfiguration: json(cluster) }),
    configMap("kubelet-config", { kubelet: json(kubelet) }),
    ...permit("virtual-clusters:node-settings", [readSettings], [JOINING, NODES], "kube-system"),
    // kubeadm looks for a node of the same name before it joins.
    ...permit("virtual-clusters:get-nodes", [rule("", ["nodes"], ["get"])], [JOINING]),
    bindClusterRole("virtual-clusters:node-bootstrap", "system:node-bootstrapper", [JOINING]),
    // A node's first certificate is the keeper's to approve, since Kubernetes would give it any name.
    bindClusterRole("virtual-clusters:approve-node-renewals", SELF_RENEWAL, [NODES]),
  ];
}
