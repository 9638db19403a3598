/** The two APIs that the keeper talks to. The kubelet renews these files in place, so each call reads them again. */
import { readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import type { AdminFiles } from "../../lib/contracts/keeper-settings";
import { KubeApi } from "./kube-api";

const read = (file: string): string => readFileSync(file, "utf8");

export function adminApi({ server, ca, certificate, key }: AdminFiles): KubeApi {
  return new KubeApi(() => ({ server, ca: read(ca), cert: read(certificate), key: read(key) }));
}

export function hostApi(folder: string): KubeApi {
  const { KUBERNETES_SERVICE_HOST: address = "", KUBERNETES_SERVICE_PORT: port } = process.env;
  return new KubeApi(() => ({
    server: `https://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    ca: read(join(folder, "ca.crt")),
    token: read(join(folder, "token")),
  }));
}
