import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { join, normalize } from "node:path";
import type { Reply } from "./http";

/** Serves a folder, as a mirror of the node software does. */
export function serveFolder(folder: string, { url = "/" }: IncomingMessage): Promise<Reply> {
  return readFile(join(folder, normalize(new URL(url, "http://mirror").pathname))).then(
    (content) => [200, content],
    () => [404, "Not found\n"],
  );
}
