import { CertRequest } from "@cdktf/provider-tls/lib/cert-request";
import { LocallySignedCert } from "@cdktf/provider-tls/lib/locally-signed-cert";
import { SelfSignedCert } from "@cdktf/provider-tls/lib/self-signed-cert";
import { Construct } from "constructs";
import type { INamespace, Mountable } from "../core/kubernetes";
import { privateKey, tlsProvider } from "./private-key";
import type { Authority, CertificateRequest, IPki } from "./types";

const YEAR_HOURS = 365 * 24;
// Only a deploy renews these, so they are long-lived, and any deploy in a leaf's last three years renews it.
const AUTHORITY_HOURS = 30 * YEAR_HOURS;
const LEAF_HOURS = 10 * YEAR_HOURS;
const LEAF_RENEWAL_HOURS = 3 * YEAR_HOURS;

interface Signer {
  readonly certificate: string;
  readonly key: string;
}

/** Keys and certificates that Terraform generates. Each is made when first asked for. */
export class GeneratedPki extends Construct implements IPki {
  private readonly signers: Partial<Record<Authority, Signer>> = {};
  private readonly secrets: Partial<Record<Authority | "serviceAccount", Mountable>> = {};

  constructor(
    scope: Construct,
    id: string,
    private readonly namespace: INamespace,
  ) {
    super(scope, id);
  }

  public authority(authority: Authority): Mountable {
    const { certificate, key } = this.signer(authority);
    const data = { "tls.crt": certificate, "tls.key": key };
    return (this.secrets[authority] ??= this.namespace.addSecret(this, `${authority}-ca`, data));
  }

  public serviceAccountKey(): Mountable {
    if (!this.secrets.serviceAccount) {
      // RSA, because every OIDC verifier takes RS256.
      const key = privateKey(this, "service-account-key", "RSA");
      const data = { "tls.crt": key.publicKeyPem, "tls.key": key.privateKeyPem };
      this.secrets.serviceAccount = this.namespace.addSecret(this, "service-account", data);
    }
    return this.secrets.serviceAccount;
  }

  public issue(name: string, request: CertificateRequest): Mountable {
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
    return this.namespace.addSecret(scope, name, {
      "tls.crt": certPem,
      "tls.key": privateKeyPem,
      "ca.crt": signer.certificate,
    });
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
    return { certificate: certPem, key: privateKeyPem };
  }
}
