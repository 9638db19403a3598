import { once } from "node:events";
import { request as http } from "node:http";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type ConnectionOptions, connect } from "node:tls";
import type { BootedSandbox } from "./boot";

export interface Target {
  host: string;
  port: number;
  tls?: ConnectionOptions;
  token?: string;
}

/** The body of the answer to one request. */
export async function call(...request: Parameters<typeof exchange>) {
  return (await exchange(...request)).text;
}

/** One request on a connection of its own: a GET, or a POST of a body. Fails unless it succeeds in time. */
export async function exchange(
  sandbox: BootedSandbox,
  target: Target,
  path: string,
  body?: object,
  timeoutMs = 20_000,
) {
  const { host, port, tls, token } = target;
  const socket = (await sandbox.connect(host, port)).on("error", () => {});
  const timer = setTimeout(() => request.destroy(new Error(`${path} got no answer in time`)), timeoutMs);
  const request = http({
    path,
    host,
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    // Node hangs up on an open socket with unread bytes, such as the server's half of the handshake. It cannot see
    // those behind a plain stream.
    createConnection: () =>
      tls ? connect({ socket: Duplex.from({ readable: socket, writable: socket }), servername: host, ...tls }) : socket,
  });
  try {
    const [response] = await once(request.on("error", () => {}).end(JSON.stringify(body)), "response");
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${path}: ${response.statusCode} ${answer}`);
    return { text: answer, headers: response.headers };
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}

/** Does something over and over. Stopping it gives what succeeded, why the rest failed, and the longest time without a success. */
export function steadily<T>(pauseMs: number, work: (round: number) => Promise<T>) {
  const results: T[] = [];
  const errors: NodeJS.ErrnoException[] = [];
  const times = [Date.now()];
  let running = true;
  const loop = (async () => {
    for (let round = 0; running; round++) {
      await work(round).then(
        (result) => [results.push(result), times.push(Date.now())],
        (error) => errors.push(error),
      );
      await sleep(pauseMs, undefined, { ref: false });
    }
  })();
  const stop = async () => {
    running = false;
    await loop;
    const gaps = [...times.slice(1), Date.now()].map((time, index) => time - times[index]);
    return { results, errors, longestGapMs: Math.max(...gaps) };
  };
  return { results, stop };
}
