/** Refuses at synth what is wrong with PEM that is there to read. */
import { X509Certificate } from "node:crypto";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import type { Authority } from "../contracts/certificates";
import { ConfigError, refuse } from "../core/errors";

/** The plan says the same of values that only it knows. */
export const PROBLEMS = {
  noCertificate: "certificate holds no certificate. Give PEM, not a file's name.",
  noAuthority: "certificate is not a CA's: its basic constraints do not say CA:TRUE. Give the CA's own first.",
  expired: "certificate has expired. Renew it with the same key and subject.",
  otherKey: "key is not the key of its certificate. Give the pair that belongs together.",
  noKey: "holds no RSA or ECDSA private key. Give one in PEM, without a passphrase.",
} as const;

const PRIVATE_KEY = /PRIVATE KEY-----/;
const IN_THE_OPEN =
  "would be written into cdk.tf.json as it is. Give Fn.file() with the file's absolute path, or a sensitive variable.";

export function refuseLiteralKey(scope: Construct, prop: string, pem: string): void {
  refuse(scope, [(!Token.isUnresolved(pem) || PRIVATE_KEY.test(pem)) && `${prop} is a literal, which ${IN_THE_OPEN}`]);
}

export function checkLiteralCertificate(scope: Construct, authority: Authority, pem: string): void {
  refuse(scope, [PRIVATE_KEY.test(pem) && `${authority}.certificate holds a private key, which ${IN_THE_OPEN}`]);
  if (Token.isUnresolved(pem)) return;
  let certificate: X509Certificate;
  try {
    certificate = new X509Certificate(pem);
  } catch {
    throw new ConfigError(scope, `${authority}.${PROBLEMS.noCertificate}`);
  }
  refuse(scope, [
    !certificate.ca && `${authority}.${PROBLEMS.noAuthority}`,
    Date.parse(certificate.validTo) <= Date.now() && `${authority}.${PROBLEMS.expired}`,
  ]);
}
