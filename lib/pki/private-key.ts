import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import type { Construct } from "constructs";
import { oncePerStack } from "../core/stack";

/** A key that Terraform generates, and so keeps in its state. */
export function privateKey(scope: Construct, id: string, algorithm: "ECDSA" | "RSA" = "ECDSA"): PrivateKey {
  return new PrivateKey(scope, id, {
    provider: tlsProvider(scope),
    algorithm,
    ...(algorithm === "RSA" ? { rsaBits: 2048 } : { ecdsaCurve: "P256" }),
  });
}

/** Has an alias, so that the user's stack may declare a TLS provider of its own. */
export function tlsProvider(scope: Construct): TlsProvider {
  return oncePerStack(scope, "tls", (parent, id) => new TlsProvider(parent, id, { alias: "virtual_clusters" }));
}
