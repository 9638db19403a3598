import type { Construct } from "constructs";
import type { Authority, ChainSecrets, KeyPair } from "../contracts/certificates";
import type { INamespace, SecretOrConfigMap } from "../kubernetes/namespace";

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

/** `tls.crt` is the authority's own certificate alone: whoever trusts it for clients trusts no parent of it. */
export interface AuthoritySecret extends SecretOrConfigMap {
  /** The key that holds the certificate and its parents, for clients that accept only a chain to a root. */
  readonly bundleKey: string;
}

/** `ca.crt` is the certificate of the leaf's own authority, alone. */
export interface LeafSecret extends SecretOrConfigMap {
  /** Changes with `ca.crt`, where Terraform writes that. */
  readonly authorityRevision?: string;
}

/** A cluster's keys and certificates, as Secrets in its namespace with the keys `tls.crt` and `tls.key`. */
export interface IPki {
  authority(authority: Authority): AuthoritySecret;
  /** The pair that signs service-account tokens. `tls.crt` is the public key, or a certificate with it. */
  serviceAccountKey(): SecretOrConfigMap;
  /** A Secret of that name with a leaf certificate. */
  issue(name: string, request: CertificateRequest): LeafSecret;
}

/** What a source of certificates needs of the host. */
export interface IPkiHost {
  readonly namespace: INamespace;
  /** Stops any later plan in which the value is another. */
  keep(what: string, value: string): void;
  /** Reads an existing Secret's `tls.crt` and `tls.key`, and stops the plan with that problem if it cannot. */
  readKeyPair(scope: Construct, id: string, secret: { namespace: string; name: string }, problem: string): KeyPair;
  /** Requires cert-manager, and starts the pod that follows its renewals. */
  useCertManager(scope: Construct, chain?: ChainSecrets): void;
}
