// The enclosure's own program: it opens sockets in its network and hands them to the sandbox, which is outside.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export interface PortalRequest {
  readonly id: number;
  readonly operation: "listen" | "connect";
  readonly host: string;
  readonly port: number;
}

export interface PortalReply {
  readonly id: number;
  readonly error?: string;
}

async function serve({ id, operation, host, port }: PortalRequest): Promise<void> {
  if (operation === "listen") {
    const server = createServer().listen(port, host);
    await once(server, "listening");
    process.send?.({ id }, server, undefined, () => server.close());
  } else {
    const socket = connect(port, host).pause();
    await once(socket, "connect");
    process.send?.({ id }, socket);
  }
}

process.on("message", (request: PortalRequest) => {
  serve(request).catch((error: Error) => process.send?.({ id: request.id, error: error.message }));
});
process.on("disconnect", () => process.exit());
process.send?.(process.argv.at(-1));
