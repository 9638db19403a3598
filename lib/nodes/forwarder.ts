import type { NodeForward } from "../contracts/handoff";
import { nodeFile } from "./node-files";

/** What `files/forward.sh` takes. */
export function forwarderArguments(hostname: string, forwards: readonly NodeForward[]): string[] {
  return forwards.flatMap(({ address, port, endpointPort }) => [`${address}:${port}`, `${hostname}:${endpointPort}`]);
}

/** A whole script that sets up only the forwarder, for nodes that join by other means. Pass it through `text`. */
export function forwarderScript(hostname: string, forwards: readonly NodeForward[]): string {
  // Addresses and DNS names have no quote in them.
  const values = forwarderArguments(hostname, forwards).map((value) => `'${value}'`);
  return nodeFile("forward.sh").replace("\n", () => `\nset -- ${values.join(" ")}\n`);
}
