import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import type { Socket } from "node:net";

export type Reply = readonly [status: number, body: string | Buffer, headers?: OutgoingHttpHeaders];

/** Serves HTTP on connections that are handed to it. `answer` gives nothing if it has dealt with the connection. */
export function httpService(answer: (request: IncomingMessage) => Promise<Reply | void>): (socket: Socket) => void {
  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: Error): Reply => [500, error.message])
      .then((reply) => reply && response.writeHead(reply[0], reply[2]).end(reply[1]));
  });
  return (socket) => server.emit("connection", socket);
}
