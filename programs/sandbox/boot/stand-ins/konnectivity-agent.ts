// Plays Konnectivity's proxy-agent. See konnectivity-server.ts for the protocol.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { connect as dialTcp } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { TRUST } from "../../../shared/kube-api";
import { splice } from "../splice";
import { serveProbes } from "./health";
import { logError, program } from "./program";

const FLAGS = {
  "proxy-server-host": "127.0.0.1",
  "proxy-server-port": "8091",
  "ca-cert": "",
  "health-server-host": "",
  "health-server-port": "8093",
};

async function main(flags: typeof FLAGS): Promise<void> {
  const servers = new Set<unknown>();
  let expected = 1;

  /** Each connection goes to whichever server the load balancer picks. One to a server that it has is dropped. */
  async function findServer(): Promise<void> {
    const url = `https://${flags["proxy-server-host"]}:${flags["proxy-server-port"]}`;
    const session = connect(url, { ...TRUST, ca: readFileSync(flags["ca-cert"]) }).on("error", () => undefined);
    let kept = false;
    try {
      const orders = session.request({ ":method": "POST", ":path": "/agent" });
      const [answer] = (await once(orders, "response", { signal: AbortSignal.timeout(10_000) })) as [
        IncomingHttpHeaders,
      ];
      const { "server-id": id, "server-count": count } = answer;
      expected = Number(count);
      kept = !servers.has(id);
      if (!kept) return;
      servers.add(id);
      keepAlive(session.on("close", () => servers.delete(id)));
      createInterface({ input: orders })
        .on("line", (order) => dial(session, order))
        .on("error", logError);
      console.log(`Connected to server ${id}.`);
    } finally {
      if (!kept) session.destroy();
    }
  }

  const health = `${flags["health-server-host"]}:${flags["health-server-port"]}`;
  await serveProbes(health, { "/readyz": () => servers.size > 0 });
  for (;;) {
    if (servers.size < expected) await findServer().catch(logError);
    await sleep(1000);
  }
}

program(FLAGS, main, "ignore");

function dial(session: ClientHttp2Session, order: string): void {
  const [id, target] = order.split(" ");
  const { hostname, port } = new URL(`tcp://${target}`);
  const headers = { ":method": "POST", ":path": "/tunnel", dial: id };
  const socket = dialTcp({ host: hostname, port: Number(port), noDelay: true });
  once(socket, "connect", { signal: AbortSignal.timeout(5000) })
    .then(() => splice(socket, session.request(headers)))
    .catch((error: Error) => {
      socket.destroy();
      if (!session.destroyed) session.request({ ...headers, failure: error.message }).on("error", logError);
    });
}

function keepAlive(session: ClientHttp2Session): void {
  const silence = setTimeout(() => session.destroy(), 10_000);
  const ping = (): unknown => session.destroyed || session.ping((error) => error || silence.refresh());
  const pings = setInterval(ping, 2000);
  session.on("close", () => clearInterval(pings));
}
