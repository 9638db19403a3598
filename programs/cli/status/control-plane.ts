import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { messageOf } from "../../shared/failures";
import type { Cluster } from "../cluster";
import { type Finding, expiry } from "../../shared/finding";

const MONTH_MS = 30 * 86400_000;

export async function endpoint(cluster: Cluster): Promise<Finding[]> {
  const api = (await cluster.api()).impatient;
  const { server: url } = api.connection();
  // Unlike the version, a namespace is read from storage.
  const answer = await Promise.all([api.get<{ gitVersion: string }>("/version"), api.get("/api/v1/namespaces/default")])
    .then(([version]) => ({ version: version?.gitVersion, error: undefined }))
    .catch((error: unknown) => ({ version: undefined, error: messageOf(error) }));
  const summary = answer.error === undefined ? `${url}, Kubernetes ${answer.version}` : `${url}: ${answer.error}`;
  return [{ subject: "endpoint", state: answer.error === undefined ? "ok" : "problem", summary, url, ...answer }];
}

export async function authority(cluster: Cluster): Promise<Finding[]> {
  return [certificate("CA certificate", new X509Certificate((await cluster.api()).connection().ca))];
}

export async function servingCertificate(cluster: Cluster): Promise<Finding[]> {
  const { hostname: host, port } = new URL((await cluster.api()).connection().server);
  // Nothing is sent, and an expired certificate is just what we are looking for.
  const socket = connect({
    host,
    port: Number(port || 443),
    servername: isIP(host) ? "" : host,
    rejectUnauthorized: false,
  });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(15_000) });
    return [certificate("API certificate", socket.getPeerX509Certificate()!)];
  } finally {
    socket.destroy();
  }
}

/** Every source renews with a third of the life left, or earlier. */
function certificate(subject: string, { validFrom, validTo }: X509Certificate): Finding {
  return expiry(subject, validTo, Math.min((Date.parse(validTo) - Date.parse(validFrom)) / 10, 6 * MONTH_MS));
}
