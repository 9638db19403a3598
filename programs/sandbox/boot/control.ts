import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Workspace } from "../runtime";
import type { Enclosure } from "./enclosure";
import type { Operations } from "./operations";
import { splice } from "./splice";

export function controlSocket(folder: string): string {
  return join(folder, "boot.sock");
}

/**
 * Lets other processes drive a booted sandbox, by HTTP on a Unix socket in its private folder.
 * `POST /<operation>` takes a JSON array of arguments. `CONNECT <address>:<port>` opens a connection in the enclosure,
 * which is also how the host's API server reaches its kubelets.
 */
export async function serveControl(
  { folder, processes }: Workspace,
  enclosure: Enclosure,
  operations: () => Operations,
): Promise<void> {
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    const name = request.url?.slice(1) as keyof Operations;
    json(request)
      .then((args) => Reflect.apply(operations()[name], operations(), args as unknown[]))
      .then((result) => response.end(JSON.stringify({ result })))
      .catch((error: Error) => response.writeHead(500).end(JSON.stringify({ error: error.message })));
  });
  server.on("connect", ({ url }, socket) => {
    const { hostname, port } = new URL(`tcp://${url}`);
    const opening = enclosure.connect(hostname, Number(port)).then((far) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      return far;
    });
    splice(socket, opening);
  });
  await once(server.listen(controlSocket(folder)), "listening");
  processes.defer(() => server.close().closeAllConnections());
}
