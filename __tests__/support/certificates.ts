import type { KeyPair } from "cdktf-virtual-clusters";
import { newKey, sign } from "../../programs/sandbox/host/cert-manager/signing";
import type { TestSandbox } from "./sandbox";

interface Options {
  issuer?: KeyPair;
  isCA?: boolean;
  days?: number;
  key?: string;
  organization?: string;
  dnsNames?: string[];
}

/** A CA, unless told otherwise. Its certificate is followed by its issuer's. */
export async function keyPair(commonName: string, options: Options = {}): Promise<KeyPair> {
  const { issuer, isCA = true, days = 3650, key = newKey("ECDSA"), organization, dnsNames } = options;
  const subject = { organizations: organization ? [organization] : [] };
  const own = await sign(
    { commonName, subject, isCA, dnsNames },
    key,
    new Date(Date.now() + days * 86_400_000),
    issuer,
  );
  return { certificate: own + (issuer?.certificate ?? ""), key };
}

/** Puts a pair in a Secret on the host, and makes the namespace. */
export async function putKeyPair(sandbox: TestSandbox, namespace: string, name: string, pair: KeyPair) {
  const stringData = { "tls.crt": pair.certificate, "tls.key": pair.key };
  const items = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, stringData },
  ];
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await sandbox.run(["kubectl", "apply", "--filename=-"], { input });
}
