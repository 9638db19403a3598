import type { Mountable } from "../core/kubernetes";

/** A cluster's three authorities. They are apart so that a certificate for one purpose opens no other door. */
export type Authority = "cluster" | "etcd" | "proxy";

export interface CertificateRequest {
  readonly authority: Authority;
  /** To Kubernetes, the user's name. */
  readonly commonName: string;
  /** To Kubernetes, the user's group. */
  readonly organization?: string;
  readonly usages: readonly ("server" | "client")[];
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
}

/** A cluster's keys and certificates, as Secrets in its namespace with the keys `tls.crt` and `tls.key`. */
export interface IPki {
  authority(authority: Authority): Mountable;
  /** The pair that signs service-account tokens. `tls.crt` is the public key. */
  serviceAccountKey(): Mountable;
  /** A Secret of that name with a leaf certificate, and its authority's certificate as `ca.crt`. */
  issue(name: string, request: CertificateRequest): Mountable;
}
