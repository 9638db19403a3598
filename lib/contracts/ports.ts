/**
 * The `kubernetes` Service needs an IP address that every node can reach, while the endpoint is a name that differs
 * from network to network. So each node holds this address itself and forwards from it. Kubernetes takes neither a
 * loopback nor a link-local one; this is from the range set aside for benchmarks, which no network routes.
 */
export const FORWARDER_ADDRESS = "198.18.0.1";

/** The port of the Kubernetes API on every endpoint. */
export const API_PORT = 443;
