import { KEEPER_USER } from "../contracts/keeper-settings";
import type { IPki } from "../pki/types";
import type { AdminAccess } from "./types";

/** The keeper's way into an API server that trusts the cluster's authority. */
export function adminAccess(pki: IPki, server: string): AdminAccess {
  return {
    server,
    secret: pki.issue("admin", {
      authority: "cluster",
      commonName: KEEPER_USER,
      organization: "system:masters",
      usages: ["client"],
    }),
    keys: { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" },
  };
}
