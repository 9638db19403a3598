/** The names, ports and paths that the nested engine's parts agree on. */
export const API_SERVER = "api-server";
export const API_SERVER_PORT = 6443;
export const CONTROLLER_PORTS = { "controller-manager": 10257, scheduler: 10259 };
export const ETCD_PORTS = { client: 2379, peer: 2380, metrics: 2381 };
export const KONNECTIVITY_PORT = 8132;
export const KONNECTIVITY_AGENT = "konnectivity-agent";
export const KONNECTIVITY_SERVER_USER = "system:konnectivity-server";
export const KUBELET_CLIENT_USER = "kube-apiserver-kubelet-client";

/** Where a container finds the Secret or ConfigMap that its pod has under a name. */
export function folder(volume: string): string {
  return `/etc/kubernetes/${volume}`;
}

export function mounts(...volumes: string[]): Record<string, string> {
  return Object.fromEntries(volumes.map((volume) => [volume, folder(volume)]));
}

/** The files of a certificate's Secret. */
export function tls(volume: string): { certificate: string; key: string; ca: string } {
  return { certificate: `${folder(volume)}/tls.crt`, key: `${folder(volume)}/tls.key`, ca: `${folder(volume)}/ca.crt` };
}
