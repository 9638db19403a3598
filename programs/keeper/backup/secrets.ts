/** Secrets as the API server stores them, and what it takes to move one into another cluster. */
import { randomBytes } from "node:crypto";
import { secretbox } from "tweetnacl";
import { contentAt, editField, editObject } from "./protobuf";

/** Keys in base64, by name. The first one encrypts. */
export type EncryptionKeys = Readonly<Record<string, string>>;

const ENCRYPTED = "k8s:enc:";
const SECRETBOX = `${ENCRYPTED}secretbox:v1:`;
const TOKEN_TYPE = "kubernetes.io/service-account-token";
/** Protobuf's numbers for `Secret.data`, `Secret.type` and the key of a map's entry. */
const FIELDS = { data: 2, type: 3, entryKey: 1 };

interface EncryptionConfiguration {
  readonly resources: { providers: { secretbox?: { keys: { name: string; secret: string }[] } }[] }[];
}

export function keysOf({ resources }: EncryptionConfiguration): EncryptionKeys {
  const keys = resources.flatMap(({ providers }) => providers.flatMap((provider) => provider.secretbox?.keys ?? []));
  return Object.fromEntries(keys.map(({ name, secret }) => [name, secret]));
}

export function isEncrypted(value: Buffer): boolean {
  return value.toString("latin1", 0, ENCRYPTED.length) === ENCRYPTED;
}

/** Gives `undefined` if none of the keys fits. */
export function decrypt(value: Buffer, keys: EncryptionKeys): Buffer | undefined {
  for (const [name, key] of Object.entries(keys)) {
    const prefix = Buffer.from(`${SECRETBOX}${name}:`);
    if (!prefix.equals(value.subarray(0, prefix.length))) continue;
    const box = prefix.length + secretbox.nonceLength;
    const plain = secretbox.open(value.subarray(box), value.subarray(prefix.length, box), Buffer.from(key, "base64"));
    if (plain) return Buffer.from(plain);
  }
  return undefined;
}

export function encrypt(plain: Buffer, keys: EncryptionKeys): Buffer {
  const [name, key = ""] = Object.entries(keys)[0] ?? [];
  const nonce = randomBytes(secretbox.nonceLength);
  const box = secretbox(plain, nonce, Buffer.from(key, "base64"));
  return Buffer.concat([Buffer.from(`${SECRETBOX}${name}:`), nonce, box]);
}

/**
 * Takes the token out of a service-account token Secret, and leaves any other Secret as it is. Another cluster would
 * refuse the token, and its controller manager signs a new one only for a Secret that has none.
 */
export function withoutToken(secret: Buffer): Buffer {
  return editObject(secret, (message) => {
    if (String(contentAt(message, FIELDS.type)) !== TOKEN_TYPE) return message;
    return editField(message, [FIELDS.data], (entry) =>
      String(contentAt(entry, FIELDS.entryKey)) === "token" ? undefined : entry,
    );
  });
}
