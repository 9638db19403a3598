import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import type { Construct } from "constructs";
import { oncePerStack } from "./stack";

/** Has an alias, so that the user's stack may declare a TLS provider of its own. */
export function tlsProvider(scope: Construct): TlsProvider {
  return oncePerStack(scope, "tls", (parent, id) => new TlsProvider(parent, id, { alias: "virtual_clusters" }));
}
