import type { Construct } from "constructs";
import { kubeconfig } from "../../contracts/kubeconfig";
import { json } from "../../core/terraform";
import type { SecretOrConfigMap } from "../../kubernetes/namespace";
import type { CertificateRequest, IPki } from "../../pki/types";
import type { HostNamespace } from "../../workloads/host-namespace";
import { API_SERVER, API_SERVER_PORT, folder, tls } from "./layout";

/** The volumes of a pod that calls the API, and the kubeconfig in them. */
export const CLIENT_VOLUMES = ["client", "kubeconfig"];
export const KUBECONFIG = `${folder("kubeconfig")}/kubeconfig`;

export function apiServerUrl(namespace: HostNamespace): string {
  return `https://${namespace.serviceHost(API_SERVER)}:${API_SERVER_PORT}`;
}

/** Gives the engine's own programs their way into the API: one kubeconfig for all, and a certificate each. */
export class ApiClients {
  private readonly kubeconfig: SecretOrConfigMap;

  constructor(
    scope: Construct,
    namespace: HostNamespace,
    private readonly pki: IPki,
  ) {
    // It names files, which clients read again when a certificate is renewed.
    const { certificate, key, ca } = tls("client");
    const document = kubeconfig(
      "default",
      { server: apiServerUrl(namespace), "certificate-authority": ca },
      { "client-certificate": certificate, "client-key": key },
    );
    this.kubeconfig = namespace.addConfigMap(scope, "kubeconfig", { kubeconfig: json(document) });
  }

  /** With `serves`, the certificate is also that of a server under those names. */
  public volumes(
    name: string,
    user: string,
    serves?: Pick<CertificateRequest, "dnsNames" | "ipAddresses">,
  ): Record<string, SecretOrConfigMap> {
    const client = this.pki.issue(`${name}-client`, {
      authority: "cluster",
      commonName: user,
      usages: serves ? ["server", "client"] : ["client"],
      ...serves,
    });
    return { client, kubeconfig: this.kubeconfig };
  }
}
