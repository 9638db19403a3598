import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasEnded } from "./processes";
import type { SeededHost } from "./runtime";

/** What another process needs to use a sandbox that is up. */
export interface SandboxRecord {
  /** The process to interrupt, to end it. */
  readonly pid: number;
  readonly folder: string;
  readonly awsEndpoint: string;
  readonly host: Omit<SeededHost, "client">;
  /** The variables that the sandbox sets. The user's own, which may be secret, are not written down. */
  readonly variables: NodeJS.ProcessEnv;
  readonly commandPrefix: readonly string[];
}

const FILE = "sandbox.json";

export function writeRecord(record: SandboxRecord): void {
  const file = join(record.folder, FILE);
  writeFileSync(`${file}.new`, JSON.stringify(record, undefined, 2));
  renameSync(`${file}.new`, file);
}

export function readRecord(folder: string): SandboxRecord {
  const file = join(folder, FILE);
  const record = existsSync(file) && (JSON.parse(readFileSync(file, "utf8")) as SandboxRecord);
  // A sandbox that was killed has left its folder.
  if (!record || hasEnded(record.pid))
    throw new Error(`No sandbox is up in ${folder}. Start one with: virtual-clusters sandbox --keep`);
  return record;
}
