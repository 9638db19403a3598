import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import {
  AUTHORITIES,
  type Authority,
  BUNDLE_KEY,
  RENEWED_LABEL,
  SERVICE_ACCOUNT_SECRET,
  authoritySecret,
  keyTitle,
} from "../contracts/certificates";
import type { KubernetesObject } from "../contracts/objects";
import { integerProblem, refuse, requireLiterals } from "../core/errors";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { AuthoritySecret, CertificateRequest, IPki, IPkiHost, LeafSecret } from "./types";

const API_VERSION = "cert-manager.io/v1";
const SELF_SIGNED = { name: "self-signed" };
const CHAIN_SECRET = "cluster-ca-chain";
const ECDSA = { algorithm: "ECDSA", size: 256 };
const MAX_DAYS = 100 * 365;

/** How cert-manager issues a cluster's certificates. */
export interface CertManagerOptions {
  /**
   * The company's issuer, which then signs the cluster's CA. The cluster accepts no other certificate of that issuer.
   * @default - the CA is self-signed
   */
  readonly issuer?: {
    /** Its name on the host. */
    readonly name: string;
    /**
     * Its kind, for an external issuer.
     * @default "ClusterIssuer"
     */
    readonly kind?: string;
    /**
     * The API group of that kind.
     * @default "cert-manager.io"
     */
    readonly group?: string;
  };
  /**
   * How long a CA's certificate lasts. It is renewed after two thirds of that, with the same key. A node keeps the
   * copy that it joined with, so it must be replaced within the last third.
   * @default 10950
   */
  readonly authorityDays?: number;
  /**
   * How long every other certificate lasts. It is renewed after two thirds of that, with a new key.
   * @default 90
   */
  readonly leafDays?: number;
}

/** Certificates that cert-manager issues and renews on the host. None of their keys is in Terraform's state. */
export class CertManagerPki extends Construct implements IPki {
  private readonly objects: KubernetesObject[] = [];
  private readonly release: ITerraformDependable;
  private readonly leafDays: number;
  private readonly chained: boolean;

  constructor(scope: Construct, id: string, host: IPkiHost, options: CertManagerOptions) {
    super(scope, id);
    const { issuer, authorityDays = 30 * 365, leafDays = 90 } = options;
    requireLiterals(this, { authorityDays, leafDays });
    refuse(this, [
      integerProblem("authorityDays", authorityDays, 3, MAX_DAYS),
      integerProblem("leafDays", leafDays, 1, MAX_DAYS),
      // A leaf learns of its CA's new certificate only when it is renewed itself.
      authorityDays < 3 * leafDays &&
        `authorityDays is ${authorityDays} and leafDays is ${leafDays}, so a certificate could outlast its CA. ` +
          "Make authorityDays at least three times leafDays.",
      issuer && !issuer.name && "issuer.name is empty. Name a ClusterIssuer on the host, or leave issuer out.",
      issuer?.kind === "Issuer" &&
        'issuer.kind is "Issuer", which serves only its own namespace, and the cluster has a new one. Use a ClusterIssuer.',
    ]);
    this.leafDays = leafDays;
    this.chained = issuer !== undefined;

    this.addIssuer(SELF_SIGNED.name, { selfSigned: {} });
    // Since 1.18 cert-manager changes the key at each renewal, unless told not to.
    const lasting = { duration: hours(authorityDays), privateKey: { ...ECDSA, rotationPolicy: "Never" } };
    for (const authority of AUTHORITIES) {
      const name = authoritySecret(authority);
      const parent = authority === "cluster" && issuer && { ...issuer, kind: issuer.kind ?? "ClusterIssuer" };
      this.addCertificate(parent ? CHAIN_SECRET : name, {
        ...lasting,
        issuerRef: parent || SELF_SIGNED,
        commonName: `${host.namespace.name} ${authority} CA`,
        isCA: true,
        usages: ["cert sign", "crl sign", "digital signature"],
      });
      this.addIssuer(name, { ca: { secretName: name } });
      host.keep(keyTitle(authority), parent ? "cert-manager's, under an issuer" : "cert-manager's");
    }
    // Only its key matters. It is RSA, because every OIDC verifier takes RS256.
    this.addCertificate(SERVICE_ACCOUNT_SECRET, {
      ...lasting,
      privateKey: { ...lasting.privateKey, algorithm: "RSA", size: 2048 },
      issuerRef: SELF_SIGNED,
      commonName: "service accounts",
    });
    host.keep(keyTitle("serviceAccountKey"), "cert-manager's");

    host.useCertManager(this, issuer && { from: CHAIN_SECRET, to: authoritySecret("cluster") });
    this.release = host.namespace.addObjects(this, "certificates", this.objects);
  }

  public authority(authority: Authority): AuthoritySecret {
    const bundleKey = this.chained && authority === "cluster" ? BUNDLE_KEY : "tls.crt";
    return { ...this.secret(authoritySecret(authority)), bundleKey };
  }

  public serviceAccountKey(): SecretOrConfigMap {
    return this.secret(SERVICE_ACCOUNT_SECRET);
  }

  public issue(name: string, request: CertificateRequest): LeafSecret {
    const { commonName, organization, dnsNames, ipAddresses } = request;
    this.addCertificate(name, {
      issuerRef: { name: authoritySecret(request.authority) },
      duration: hours(this.leafDays),
      privateKey: { ...ECDSA, rotationPolicy: "Always" },
      commonName,
      subject: organization === undefined ? undefined : { organizations: [organization] },
      dnsNames,
      ipAddresses,
      usages: ["digital signature", ...request.usages.map((usage) => `${usage} auth`)],
    });
    return this.secret(name);
  }

  private secret(name: string): SecretOrConfigMap {
    return { kind: "Secret", name, resource: this.release };
  }

  private addIssuer(name: string, spec: object): void {
    this.objects.push({ apiVersion: API_VERSION, kind: "Issuer", metadata: { name }, spec });
  }

  private addCertificate(name: string, spec: object): void {
    const secret = { secretName: name, secretTemplate: { labels: { [RENEWED_LABEL]: "true" } } };
    this.objects.push({
      apiVersion: API_VERSION,
      kind: "Certificate",
      metadata: { name },
      spec: { ...secret, ...spec },
    });
  }
}

function hours(days: number): string {
  return `${days * 24}h`;
}
