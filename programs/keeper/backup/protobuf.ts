/** Edits of objects as the API server stores them. Whatever is not edited stays the same bytes. */

const MAGIC = Buffer.from("k8s\0");
/** `runtime.Unknown.raw`, which holds the object. */
const RAW = 2;
const LENGTH_DELIMITED = 2;

interface Field {
  readonly number: number;
  readonly content: Buffer;
  /** The field as it was written, with its tag. */
  readonly bytes: Buffer;
}

/** Gives a field's new content, or `undefined` to take it out. */
type Edit = (content: Buffer) => Buffer | undefined;

/** Changes the message of a stored object. One that is not stored as protobuf stays as it is. */
export function editObject(stored: Buffer, edit: Edit): Buffer {
  if (!MAGIC.equals(stored.subarray(0, MAGIC.length))) return stored;
  return Buffer.concat([MAGIC, editField(stored.subarray(MAGIC.length), [RAW], edit)]);
}

/** Changes each string or message that a path of field numbers leads to. */
export function editField(message: Buffer, [number, ...rest]: readonly number[], edit: Edit): Buffer {
  const parts = fieldsOf(message).flatMap((field) => {
    if (field.number !== number) return [field.bytes];
    const content = rest.length > 0 ? editField(field.content, rest, edit) : edit(field.content);
    return content ? [varint(number * 8 + LENGTH_DELIMITED), varint(content.length), content] : [];
  });
  return Buffer.concat(parts);
}

/** Empty if there is no such field. */
export function contentAt(message: Buffer, ...path: number[]): Buffer {
  return path.reduce(
    (outer, number) => fieldsOf(outer).find((field) => field.number === number)?.content ?? Buffer.alloc(0),
    message,
  );
}

/** Kubernetes' messages have only varints and length-delimited fields. */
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

function varint(value: number): Buffer {
  return value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of(128 + (value % 128)), varint(value >> 7)]);
}
