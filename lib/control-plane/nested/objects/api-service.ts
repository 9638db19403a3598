import { FORWARDER_ADDRESS } from "../../../contracts/ports";
import type { Manifest } from "../../../kubernetes/objects";
import { API_SERVER_PORT } from "../layout";

/**
 * Points the `kubernetes` Service at each node's own forwarder. API servers could publish the address themselves,
 * but each takes it away as it stops, and here all of them share one.
 */
export const API_SERVICE_ENDPOINTS: Manifest = {
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  metadata: { name: "kubernetes", namespace: "default", labels: { "kubernetes.io/service-name": "kubernetes" } },
  addressType: "IPv4",
  endpoints: [{ addresses: [FORWARDER_ADDRESS], conditions: { ready: true } }],
  ports: [{ name: "https", port: API_SERVER_PORT, protocol: "TCP" }],
};
