import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import type { Construct } from "constructs";
import { tlsProvider } from "../core/tls-provider";

/** A key that Terraform generates, and so keeps in its state. */
export function privateKey(scope: Construct, id: string, algorithm: "ECDSA" | "RSA" = "ECDSA"): PrivateKey {
  return new PrivateKey(scope, id, {
    provider: tlsProvider(scope),
    algorithm,
    ...(algorithm === "RSA" ? { rsaBits: 2048 } : { ecdsaCurve: "P256" }),
  });
}
