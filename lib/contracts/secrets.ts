/** The secrets that the keeper fills: their names, and what is in them. */

/** The name in Secrets Manager, by which the command finds a cluster. */
export function secretName(cluster: string, kind: "join" | "kubeconfig", name: string): string {
  return `virtual-clusters/${cluster}/${kind}/${name}`;
}

/** The value of a join secret. */
export interface JoinDocument {
  readonly version: 1;
  readonly caCertificate: string;
  readonly token: string;
  readonly expiresAt: string;
}

/** The Secret on the host in which the keeper keeps controllers' credentials. Terraform never reads it. */
export const CONTROLLER_SECRET = "controller-access";

export function controllerFiles(account: string): { kubeconfig: string; token: string } {
  return { kubeconfig: `${account}.kubeconfig`, token: `${account}.token` };
}
