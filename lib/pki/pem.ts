/** Refuses at synth what is wrong with PEM that is there to read. */
import { type KeyObject, X509Certificate, createPrivateKey } from "node:crypto";
import { Token } from "cdktf";
import type { Construct } from "constructs";
import type { Authority, KeyPair } from "../contracts/certificates";
import { ConfigError, refuse } from "../core/errors";

/** The plan says the same of values that only it knows. */
export const PROBLEMS = {
  noCertificate: "certificate holds no certificate. Give PEM, not a file's name.",
  noAuthority: "certificate is not a CA's: its basic constraints do not say CA:TRUE. Give the CA's own first.",
  expired: "certificate has expired. Renew it with the same key and subject.",
  otherKey: "key is not the key of its certificate. Give the pair that belongs together.",
  noKey: "holds no RSA or ECDSA private key. Give one in PEM, without a passphrase.",
} as const;

export function checkLiteralPair(scope: Construct, authority: Authority, pair: KeyPair): void {
  const key = checkLiteralKey(scope, `${authority}.key`, pair.key);
  if (Token.isUnresolved(pair.certificate)) return;
  const certificate = parse(
    scope,
    `${authority}.${PROBLEMS.noCertificate}`,
    () => new X509Certificate(pair.certificate),
  );
  refuse(
    scope,
    [
      !certificate.ca && PROBLEMS.noAuthority,
      Date.parse(certificate.validTo) <= Date.now() && PROBLEMS.expired,
      key && !certificate.checkPrivateKey(key) && PROBLEMS.otherKey,
    ].map((problem) => problem && `${authority}.${problem}`),
  );
}

export function checkLiteralKey(scope: Construct, prop: string, pem: string): KeyObject | undefined {
  if (Token.isUnresolved(pem)) return undefined;
  const problem = `${prop} ${PROBLEMS.noKey}`;
  const key = parse(scope, problem, () => createPrivateKey(pem));
  refuse(scope, [key.asymmetricKeyType !== "rsa" && key.asymmetricKeyType !== "ec" && problem]);
  return key;
}

function parse<T>(scope: Construct, problem: string, read: () => T): T {
  try {
    return read();
  } catch {
    throw new ConfigError(scope, problem);
  }
}
