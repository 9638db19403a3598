import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";

/** Answers probes: each of these paths as its check says, and no other. */
export function probes(checks: Readonly<Record<string, () => boolean>>): RequestListener {
  return ({ url = "" }, response) => {
    const check = checks[url];
    response.writeHead(check ? (check() ? 200 : 503) : 404).end();
  };
}

/** Serves `probes` at an address as Go writes it, such as `:8085`. */
export async function serveProbes(address: string, checks: Parameters<typeof probes>[0]): Promise<void> {
  const [host, port] = address.split(":");
  await once(createServer(probes(checks)).listen(Number(port), host || undefined), "listening");
}

export const healthy = (): boolean => true;
