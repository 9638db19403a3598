/** The user's own keys. They may be known only to Terraform, so the plan checks them. */
import { DataTlsCertificate } from "@cdktf/provider-tls/lib/data-tls-certificate";
import { DataTlsPublicKey } from "@cdktf/provider-tls/lib/data-tls-public-key";
import { type TerraformCondition, TerraformLocal } from "cdktf";
import type { Construct } from "constructs";
import { type Authority, type KeyPair, PEM_CERTIFICATE } from "../contracts/certificates";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import { tlsProvider } from "../core/tls-provider";
import { PROBLEMS, checkLiteralCertificate, refuseLiteralKey } from "./pem";

/** Whatever is left out is generated. */
export interface SuppliedKeys {
  /**
   * Signs the API server's, the kubelets' and the clients' certificates. Whoever has its key owns the cluster.
   * @default - it is generated
   */
  readonly cluster?: KeyPair;
  /**
   * Signs the certificates of etcd and of its clients.
   * @default - it is generated
   */
  readonly etcd?: KeyPair;
  /**
   * Signs the certificate that the API server shows to aggregated APIs.
   * @default - it is generated
   */
  readonly proxy?: KeyPair;
  /**
   * The private key, in PEM, that signs service-account tokens.
   * @default - it is generated
   */
  readonly serviceAccountKey?: string;
}

export interface Signer {
  /** Its own certificate alone. */
  readonly certificate: string;
  readonly key: string;
  /** Its certificate and its parents', if it may have any. */
  readonly chain?: string;
  /** Stays the same for as long as the certificates that it signed stay valid. */
  readonly identity: string;
}

export interface SigningKey {
  readonly privateKeyPem: string;
  readonly publicKeyPem: string;
  readonly identity: string;
}

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

export function suppliedSigner(scope: Construct, authority: Authority, pair: KeyPair): Signer {
  checkLiteralCertificate(scope, authority, pair.certificate);
  const check = (condition: string, problem: string): TerraformCondition =>
    planCheck(scope, condition, `${authority}.${problem}`);
  const key = readKey(scope, `${authority}-ca-public-key`, `${authority}.key`, pair.key);
  // Only certificates are passed on: a file may hold its key too.
  const blocks = local(scope, `${authority}-ca-chain`, expr`regexall(${PEM_CERTIFICATE}, ${pair.certificate})`);
  const first = expr`format("%s\\n", try(${blocks}[0], ""))`;
  const parsed = new DataTlsCertificate(scope, `${authority}-ca-supplied`, {
    provider: tlsProvider(scope),
    content: first,
    lifecycle: {
      precondition: [check(expr`length(${blocks}) > 0`, PROBLEMS.noCertificate)],
      postcondition: [
        check(expr`self.certificates[0].is_ca`, PROBLEMS.noAuthority),
        check(expr`timecmp(self.certificates[0].not_after, plantimestamp()) > 0`, PROBLEMS.expired),
        // Terraform cannot read a certificate's public key, but the key's encoding is a part of the certificate's.
        check(
          expr`strcontains(${bits(expr`self.certificates[0].cert_pem`)}, replace(${bits(key.publicKeyPem)}, "/.{4}$/", ""))`,
          PROBLEMS.otherKey,
        ),
      ],
    },
  });
  return {
    // By way of the data source, so that nothing is signed before its checks have passed.
    certificate: expr`${parsed.fqn}.certificates[0].cert_pem`,
    key: key.privateKeyPem,
    chain: expr`join("", formatlist("%s\\n", ${blocks}))`,
    identity: `${expr`${parsed.fqn}.certificates[0].subject`} with ${key.identity}`,
  };
}

export function suppliedSigningKey(scope: Construct, key: string): SigningKey {
  return readKey(scope, "service-account-public-key", "serviceAccountKey", key);
}

function readKey(scope: Construct, id: string, prop: string, pem: string): SigningKey {
  refuseLiteralKey(scope, prop, pem);
  // The provider reads only the first block, and OpenSSL puts a curve's parameters before its key.
  const blocks = expr`regexall("-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]+-----", ${pem})`;
  const privateKeyPem = local(scope, `${id}-source`, expr`sensitive(format("%s\\n", try(${blocks}[0], "")))`);
  const problem = `${prop} ${PROBLEMS.noKey}`;
  const key = new DataTlsPublicKey(scope, id, {
    provider: tlsProvider(scope),
    privateKeyPem,
    lifecycle: {
      precondition: [planCheck(scope, expr`can(regex("^-----BEGIN (RSA |EC )?PRIVATE", ${privateKeyPem}))`, problem)],
      postcondition: [planCheck(scope, expr`contains(["RSA", "ECDSA"], self.algorithm)`, problem)],
    },
  });
  const identity = `the key ${expr`substr(sha256(${key.publicKeyPem}), 0, 16)`}`;
  return { privateKeyPem, publicKeyPem: key.publicKeyPem, identity };
}

/** Terraform takes no check that refers to nothing, as one of a literal or of a file's content would. */
function local(scope: Construct, id: string, value: string): string {
  return new TerraformLocal(scope, id, value).asString;
}

/** What a PEM block encodes, as zeros and ones. Up to four at the end are padding. */
function bits(pem: string): string {
  const digits = expr`split("", replace(${pem}, ${"/-----.*|[=\\s]/"}, ""))`;
  return expr`join("", [for digit in ${digits} : format("%06b", index(split("", ${BASE64}), digit))])`;
}
