import "reflect-metadata"; // @peculiar/x509 asks for it.
import { createPrivateKey, createPublicKey, generateKeyPairSync } from "node:crypto";
import * as x509 from "@peculiar/x509";
import type { KeyPair } from "../../../../lib/contracts/certificates";

/** The fields of a Certificate that decide what is signed. */
export interface Contents {
  readonly commonName: string;
  readonly subject?: { readonly organizations?: readonly string[] };
  readonly isCA?: boolean;
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
  readonly usages?: readonly string[];
}

const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags;
const PURPOSES: Record<string, string> = {
  "server auth": x509.ExtendedKeyUsage.serverAuth,
  "client auth": x509.ExtendedKeyUsage.clientAuth,
};

/** In the encodings that cert-manager uses by default. */
export function newKey(algorithm = "RSA"): string {
  const { privateKey } =
    algorithm === "RSA"
      ? generateKeyPairSync("rsa", { modulusLength: 2048 })
      : generateKeyPairSync("ec", { namedCurve: "P-256" });
  return String(privateKey.export({ format: "pem", type: algorithm === "RSA" ? "pkcs1" : "sec1" }));
}

/** A certificate for a key, signed by the issuer or else by that key. */
export async function sign(contents: Contents, key: string, notAfter: Date, issuer?: KeyPair): Promise<string> {
  const { commonName, isCA = false, dnsNames = [], ipAddresses = [], usages = [] } = contents;
  const subject = new x509.Name([
    ...(contents.subject?.organizations ?? []).map((O) => ({ O: [O] })),
    { CN: [commonName] },
  ]);
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
  ];
  const purposes = usages.flatMap((usage) => PURPOSES[usage] ?? []);

  const signer = createPrivateKey(issuer?.key ?? key);
  const algorithm =
    signer.asymmetricKeyType === "rsa" ? { name: "RSASSA-PKCS1-v1_5" } : { name: "ECDSA", namedCurve: "P-256" };
  const signingAlgorithm = { ...algorithm, hash: "SHA-256" };
  const encoded = signer.export({ format: "der", type: "pkcs8" });
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer ? new x509.X509Certificate(issuer.certificate).subjectName : subject,
    notAfter,
    notBefore: new Date(Math.min(Date.now(), notAfter.getTime() - 1000)),
    publicKey: createPublicKey(key).export({ format: "der", type: "spki" }),
    signingKey: await crypto.subtle.importKey("pkcs8", encoded, signingAlgorithm, false, ["sign"]),
    signingAlgorithm,
    extensions: [
      new x509.BasicConstraintsExtension(isCA, undefined, true),
      new x509.KeyUsagesExtension(isCA ? digitalSignature | keyCertSign | cRLSign : digitalSignature, true),
      ...(purposes.length > 0 ? [new x509.ExtendedKeyUsageExtension(purposes)] : []),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}
