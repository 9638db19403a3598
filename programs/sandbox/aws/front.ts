import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Workspace } from "../runtime";
import { credentialScope } from "./calls";
import { type AwsRequest, type Handler, jsonError, type Next } from "./handler";

export function chain(handlers: readonly Handler[], last: Next): Next {
  return handlers.reduceRight<Next>((next, handler) => (request) => handler(request, next), last);
}

/**
 * Starts the server that is the endpoint of every AWS service, and gives its URL.
 * It is also the commands' HTTP proxy, and as such refuses every other host.
 */
export async function startFront({ folder, processes }: Workspace, serve: Next): Promise<string> {
  const log = (line: string): void => appendFileSync(join(folder, "logs", "aws.log"), `${line}\n`);
  const refusal = (host: string): string => {
    log(`refused ${host}`);
    return `The sandbox does not let commands reach ${host}`;
  };

  async function answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const target = /^http:\/\/([^/]*)(.*)$/.exec(incoming.url ?? "");
    // S3 Control puts the account before the endpoint's host name, so those calls arrive as proxy requests.
    if (target && !`.${target[1]}`.endsWith(`.${ownHost()}`)) {
      outgoing.writeHead(403).end(refusal(target[1] ?? ""));
      return;
    }
    const request = parse(incoming, target?.[2] ?? incoming.url ?? "/", await buffer(incoming));
    const { status, headers, body } = await serve(request).catch((error: Error) =>
      // A status of 500 would be retried for minutes.
      jsonError(400, "SandboxError", error.message),
    );
    log(`${status} ${request.service} ${request.action || `${request.method} ${request.path}`}`);
    const { connection: _connection, "transfer-encoding": _chunked, ...kept } = headers;
    if (request.method !== "HEAD") kept["content-length"] = String(Buffer.byteLength(body));
    outgoing.writeHead(status, kept).end(body);
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, (incoming, outgoing) => {
    answer(incoming, outgoing).catch(() => outgoing.destroy());
  });
  const ownHost = (): string => `127.0.0.1:${(server.address() as AddressInfo).port}`;
  server.on("connect", ({ url = "" }, socket) => {
    socket.on("error", () => undefined).end(`HTTP/1.1 403 ${refusal(url)}\r\n\r\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  processes.defer(() => server.close().closeAllConnections());
  return `http://${ownHost()}`;
}

function parse({ method = "GET", headers }: IncomingMessage, path: string, body: Buffer): AwsRequest {
  const isQuery = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  const params = new URLSearchParams(isQuery ? body.toString() : "");
  const action = params.get("Action") ?? headers["x-amz-target"]?.toString().split(".").pop() ?? "";
  return { method, path, headers, body, action, params, ...credentialScope(headers.authorization) };
}
