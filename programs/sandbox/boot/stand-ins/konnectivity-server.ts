// Plays Konnectivity's proxy-server, enough for logs, exec and webhooks. Its protocol with agents is its own, on HTTP/2:
// an agent holds a request to /agent open and reads there what to dial; it brings each connection as a request to /tunnel.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createSecureServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { createServer } from "node:https";
import type { Duplex } from "node:stream";
import { splice } from "../splice";
import { healthy, serveProbes } from "./health";
import { program } from "./program";

const FLAGS = {
  "server-port": "",
  "agent-port": "",
  "health-port": "",
  "cluster-cert": "",
  "cluster-key": "",
  "server-id": "",
  "server-count": "1",
};

async function main(flags: typeof FLAGS): Promise<void> {
  const agents = new Set<ServerHttp2Stream>();
  const dialling = new Map<string, Duplex>();

  function complete(stream: ServerHttp2Stream, { dial, failure }: IncomingHttpHeaders): void {
    const client = dialling.get(String(dial));
    dialling.delete(String(dial));
    if (!client || failure) {
      client?.end(`HTTP/1.1 503 ${failure}\r\n\r\n`);
      return stream.close();
    }
    stream.respond();
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(client, stream);
  }

  const tls = { cert: readFileSync(flags["cluster-cert"]), key: readFileSync(flags["cluster-key"]) };
  const forAgents = createSecureServer(tls).on("stream", (stream: ServerHttp2Stream, headers) => {
    stream.on("error", () => undefined);
    if (headers[":path"] !== "/agent") return complete(stream, headers);
    stream.respond({ "server-id": flags["server-id"], "server-count": flags["server-count"] });
    agents.add(stream.on("close", () => agents.delete(stream)));
  });
  // Agents ping, so silence means that a machine has lost its power.
  forAgents.on("session", (session) => {
    const silence = setTimeout(() => session.destroy(), 10_000);
    session.on("ping", () => silence.refresh());
  });

  const forApiServer = createServer(tls).on("connect", ({ url }, client) => {
    client.on("error", () => undefined);
    const agent = [...agents][Math.floor(Math.random() * agents.size)];
    if (!agent) return void client.end("HTTP/1.1 500 No agent available\r\n\r\n");
    const dial = randomUUID();
    dialling.set(dial, client);
    agent.once("close", () => dialling.delete(dial) && client.destroy()).setMaxListeners(0);
    agent.write(`${dial} ${url}\n`);
  });

  await once(forApiServer.listen(Number(flags["server-port"])), "listening");
  await once(forAgents.listen(Number(flags["agent-port"])), "listening");
  await serveProbes(`:${flags["health-port"]}`, { "/healthz": healthy });
}

program(FLAGS, main, "ignore");
