/** Secrets as the API server stores them, and what it takes to move one into another cluster. */
import { randomBytes } from "node:crypto";
import { secretbox } from "tweetnacl";

/** Keys in base64, by name. The first one encrypts. */
export type EncryptionKeys = Readonly<Record<string, string>>;

const ENCRYPTED = "k8s:enc:";
const SECRETBOX = `${ENCRYPTED}secretbox:v1:`;
const PROTOBUF = Buffer.from("k8s\0");
const TOKEN_TYPE = "kubernetes.io/service-account-token";
/** Protobuf's numbers for `runtime.Unknown.raw`, `Secret.data`, `Secret.type` and the key of a map's entry. */
const FIELDS = { raw: 2, data: 2, type: 3, entryKey: 1 };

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
  if (!PROTOBUF.equals(secret.subarray(0, PROTOBUF.length))) return secret;
  const envelope = fieldsOf(secret.subarray(PROTOBUF.length));
  const fields = fieldsOf(contentOf(envelope, FIELDS.raw));
  if (String(contentOf(fields, FIELDS.type)) !== TOKEN_TYPE) return secret;
  const isToken = ({ number, content }: Field): boolean =>
    number === FIELDS.data && String(contentOf(fieldsOf(content), FIELDS.entryKey)) === "token";
  const raw = Buffer.concat(fields.filter((field) => !isToken(field)).map(({ bytes }) => bytes));
  const rewritten = Buffer.concat([varint(FIELDS.raw * 8 + LENGTH_DELIMITED), varint(raw.length), raw]);
  return Buffer.concat([PROTOBUF, ...envelope.map(({ number, bytes }) => (number === FIELDS.raw ? rewritten : bytes))]);
}

const LENGTH_DELIMITED = 2;

interface Field {
  readonly number: number;
  readonly content: Buffer;
  /** The field as it was written, with its tag. */
  readonly bytes: Buffer;
}

/** Splits a protobuf message. These messages have only varints and length-delimited fields. */
function fieldsOf(message: Buffer): Field[] {
  let offset = 0;
  const readVarint = (): number => {
    const byte = message.readUInt8(offset++);
    return byte < 128 ? byte : byte - 128 + 128 * readVarint();
  };
  const fields: Field[] = [];
  while (offset < message.length) {
    const start = offset;
    const tag = readVarint();
    const value = readVarint();
    const length = tag % 8 === LENGTH_DELIMITED ? value : 0;
    const content = message.subarray(offset, (offset += length));
    fields.push({ number: tag >> 3, content, bytes: message.subarray(start, offset) });
  }
  return fields;
}

function contentOf(fields: readonly Field[], number: number): Buffer {
  return fields.find((field) => field.number === number)?.content ?? Buffer.alloc(0);
}

function varint(value: number): Buffer {
  return value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of(128 + (value % 128)), varint(value >> 7)]);
}
