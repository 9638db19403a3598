import type { Construct } from "constructs";
import { expr, json } from "../../core/terraform";
import type { INamespace, SecretOrConfigMap } from "../../kubernetes/namespace";
import { privateKey } from "../../pki/private-key";

/** The Secret, with the key `config.json`, that makes the API server encrypt Secrets before they reach etcd. */
export function encryptionConfig(scope: Construct, namespace: INamespace): SecretOrConfigMap {
  // A private key that serves nothing else is 256 random bits, and saves the stack a provider.
  const secret = expr`base64sha256(${privateKey(scope, "encryption-seed").privateKeyPem})`;
  const config = {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    // Unlike AES-GCM, secretbox has no limit of writes after which its key must be rotated.
    resources: [{ resources: ["secrets"], providers: [{ secretbox: { keys: [{ name: "first", secret }] } }] }],
  };
  return namespace.addSecret(scope, "encryption", { "config.json": json(config) });
}
