/** The nested engine's backups: gzipped lines of JSON. Backups outlive releases, so version 1 must stay readable. */
import { Readable, pipeline } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import type { KeyValue } from "../../shared/etcd/client";

const FORMAT = "virtual-clusters/etcd";
const VERSION = 1;

/** The first line. */
export interface Header {
  readonly cluster: string;
  readonly revision: number;
  /** A minor version or a patch release. Only the minor version decides where the backup restores. */
  readonly kubernetesVersion: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  /** The SHA-256 of the public key that verifies its service-account tokens. */
  readonly serviceAccountKey: string;
  /** The secretbox keys of its Secrets, in base64, by name. */
  readonly encryptionKeys: Readonly<Record<string, string>>;
}

export interface Backup {
  readonly header: Header;
  /** Throws, at the latest in place of ending, if the backup is damaged or cut short. */
  readonly entries: AsyncIterable<KeyValue>;
}

export function writeBackup({ header, entries }: Backup): Readable {
  async function* lines(): AsyncGenerator<string> {
    yield line({ format: FORMAT, version: VERSION, ...header });
    let count = 0;
    for await (const { key, value, expires } of entries) {
      yield line({ key, value: value.toString("base64"), expires: expires || undefined });
      count++;
    }
    yield line({ count });
  }
  return through(Readable.from(lines()), createGzip());
}

export async function readBackup(file: Readable): Promise<Backup> {
  const lines = parseLines(through(file, createGunzip()));
  const { format, version, ...header } = (await lines.next()).value ?? {};
  if (format !== FORMAT) throw new Error("This is not a backup of the nested engine.");
  if (version !== VERSION) {
    throw new Error(`The backup has format ${version}, and this release reads ${VERSION}. Upgrade the library.`);
  }
  async function* entries(): AsyncGenerator<KeyValue> {
    let found = 0;
    let promised: unknown;
    for await (const { key, value, expires, count } of lines) {
      promised = count;
      if (typeof key !== "string" || typeof value !== "string") continue;
      yield { key, value: Buffer.from(value, "base64"), expires: expires === true };
      found++;
    }
    if (found !== promised) throw new Error(`The backup is damaged: it breaks off after ${found} keys.`);
  }
  return { header: header as Header, entries: entries() };
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}

/** A failure of the source reaches whoever reads the result. */
function through(source: Readable, transform: Readable & NodeJS.WritableStream): Readable {
  pipeline(source, transform, () => undefined);
  return transform;
}

/** Unlike readline, this reads no further ahead than it is asked to. */
async function* parseLines(stream: Readable): AsyncGenerator<Record<string, unknown>> {
  let unfinished = "";
  try {
    for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
      const parts = chunk.split("\n");
      parts[0] = unfinished + parts[0];
      unfinished = parts.pop() ?? "";
      for (const part of parts) yield JSON.parse(part) as Record<string, unknown>;
    }
  } catch (error) {
    // JSON's own message quotes the text, which may hold a key.
    const cause = error instanceof SyntaxError ? "a line is not JSON" : (error as Error).message;
    throw new Error(`The backup is damaged, or could not be read to its end: ${cause}.`);
  }
}
