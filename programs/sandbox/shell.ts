import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Writes a program that runs `command`, with its own arguments added. */
export function writeLauncher(path: string, command: readonly string[]): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\nexec ${command.map(shellWord).join(" ")} "$@"\n`, { mode: 0o755 });
}
