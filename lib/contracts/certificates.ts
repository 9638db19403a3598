/** Names that every source of certificates, and the program that follows renewals, agree on. */

export const AUTHORITIES = ["cluster", "etcd", "proxy"] as const;

/** A cluster's three authorities. They are apart so that a certificate for one purpose opens no other door. */
export type Authority = (typeof AUTHORITIES)[number];

export const SERVICE_ACCOUNT_SECRET = "service-account";
export const BUNDLE_KEY = "bundle.crt";
/** On each Secret that is renewed without a deploy. */
export const RENEWED_LABEL = "virtual-clusters/renewed";
/** One certificate in PEM. JavaScript and Terraform read this pattern alike. */
export const PEM_CERTIFICATE = "-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----";

export function authoritySecret(authority: Authority): string {
  return `${authority}-ca`;
}

/** How a cluster's record, and the plan that it stops, speak of each key. */
export function keyTitle(key: Authority | "serviceAccountKey"): string {
  return key === "serviceAccountKey" ? "the service-account key" : `the ${key} CA`;
}

/** On a pod template, by `kubectl rollout restart` and by the renewals pod. */
export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/** On a workload, by the renewals pod: a hash of the certificates that its pods started with. */
export const STARTED_WITH = "virtual-clusters/certificates";

/** Both are PEM. */
export interface KeyPair {
  /** The certificate, and after it any of its parents. */
  readonly certificate: string;
  /** An RSA or ECDSA key, not encrypted. */
  readonly key: string;
}

/** A Secret in which cert-manager keeps a CA with its parents, and the one that is to hold the CA without them. */
export interface ChainSecrets {
  readonly from: string;
  readonly to: string;
}
