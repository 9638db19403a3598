import { CertRequest } from "@cdktf/provider-tls/lib/cert-request";
import { LocallySignedCert } from "@cdktf/provider-tls/lib/locally-signed-cert";
import { SelfSignedCert } from "@cdktf/provider-tls/lib/self-signed-cert";
import { Construct } from "constructs";
import {
  AUTHORITIES,
  type Authority,
  BUNDLE_KEY,
  SERVICE_ACCOUNT_SECRET,
  authoritySecret,
  keyTitle,
} from "../contracts/certificates";
import { expr } from "../core/terraform";
import { tlsProvider } from "../core/tls-provider";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import { privateKey } from "./private-key";
import { type Signer, type SigningKey, type SuppliedKeys, suppliedSigner, suppliedSigningKey } from "./supplied";
import type { AuthoritySecret, CertificateRequest, IPki, IPkiHost, LeafSecret } from "./types";

const YEAR_HOURS = 365 * 24;
// Only a deploy renews these, so they are long-lived, and any deploy in a leaf's last three years renews it.
const AUTHORITY_HOURS = 30 * YEAR_HOURS;
const LEAF_HOURS = 10 * YEAR_HOURS;
const LEAF_RENEWAL_HOURS = 3 * YEAR_HOURS;
const GENERATED = "one that Terraform generated";

/** Certificates that Terraform signs, with the keys that the user supplies and, for the rest, keys of its own. */
export class TerraformPki extends Construct implements IPki {
  private readonly signers: Partial<Record<Authority, Signer>> = {};
  private readonly authorities: Partial<Record<Authority, AuthoritySecret>> = {};
  private readonly signingKey?: SigningKey;
  private serviceAccount?: SecretOrConfigMap;

  constructor(
    scope: Construct,
    id: string,
    private readonly host: IPkiHost,
    supplied: (pki: Construct) => SuppliedKeys = () => ({}),
  ) {
    super(scope, id);
    const keys = supplied(this);
    for (const authority of AUTHORITIES) {
      const pair = keys[authority];
      const signer = (this.signers[authority] = pair && suppliedSigner(this, authority, pair));
      host.keep(keyTitle(authority), signer?.identity ?? GENERATED);
    }
    if (keys.serviceAccountKey !== undefined) this.signingKey = suppliedSigningKey(this, keys.serviceAccountKey);
    host.keep(keyTitle("serviceAccountKey"), this.signingKey?.identity ?? GENERATED);
  }

  public authority(authority: Authority): AuthoritySecret {
    const { certificate, key, chain } = this.signer(authority);
    const data = { "tls.crt": certificate, "tls.key": key, ...(chain && { [BUNDLE_KEY]: chain }) };
    return (this.authorities[authority] ??= {
      ...this.host.namespace.addSecret(this, authoritySecret(authority), data),
      bundleKey: chain ? BUNDLE_KEY : "tls.crt",
    });
  }

  public serviceAccountKey(): SecretOrConfigMap {
    if (!this.serviceAccount) {
      // RSA, because every OIDC verifier takes RS256.
      const key = this.signingKey ?? privateKey(this, "service-account-key", "RSA");
      const data = { "tls.crt": key.publicKeyPem, "tls.key": key.privateKeyPem };
      this.serviceAccount = this.host.namespace.addSecret(this, SERVICE_ACCOUNT_SECRET, data);
    }
    return this.serviceAccount;
  }

  public issue(name: string, request: CertificateRequest): LeafSecret {
    const scope = new Construct(this, name);
    const provider = tlsProvider(this);
    const signer = this.signer(request.authority);
    const { privateKeyPem } = privateKey(scope, "key");
    const { certRequestPem } = new CertRequest(scope, "request", {
      provider,
      privateKeyPem,
      subject: [{ commonName: request.commonName, organization: request.organization }],
      dnsNames: request.dnsNames && [...request.dnsNames],
      ipAddresses: request.ipAddresses && [...request.ipAddresses],
    });
    const { certPem } = new LocallySignedCert(scope, "certificate", {
      provider,
      certRequestPem,
      caCertPem: signer.certificate,
      caPrivateKeyPem: signer.key,
      validityPeriodHours: LEAF_HOURS,
      earlyRenewalHours: LEAF_RENEWAL_HOURS,
      allowedUses: ["digital_signature", ...request.usages.map((usage) => `${usage}_auth`)],
    });
    // A server sends the chain, so that a client which trusts only the company's root can verify it.
    const chain = (request.usages.includes("server") && signer.chain) || "";
    const data = { "tls.crt": certPem + chain, "tls.key": privateKeyPem, "ca.crt": signer.certificate };
    return {
      ...this.host.namespace.addSecret(scope, name, data),
      authorityRevision: expr`sha256(${signer.certificate})`,
    };
  }

  private signer(authority: Authority): Signer {
    return (this.signers[authority] ??= this.generateSigner(authority));
  }

  private generateSigner(authority: Authority): Signer {
    const { privateKeyPem } = privateKey(this, `${authority}-ca-key`);
    const { certPem } = new SelfSignedCert(this, `${authority}-ca-certificate`, {
      provider: tlsProvider(this),
      privateKeyPem,
      subject: [{ commonName: `${authority}-ca` }],
      isCaCertificate: true,
      setSubjectKeyId: true,
      validityPeriodHours: AUTHORITY_HOURS,
      allowedUses: ["cert_signing", "crl_signing", "digital_signature"],
    });
    return { certificate: certPem, key: privateKeyPem, identity: GENERATED };
  }
}
