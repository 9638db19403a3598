import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { type JoinDocument, secretName } from "../../../lib/contracts/secrets";
import { messageOf } from "../../shared/failures";
import { HEARTBEAT_MS, readReport } from "../../shared/report";
import type { Cluster } from "../cluster";
import { type Finding, distance, expiry } from "./finding";

const MONTH_MS = 30 * 86400_000;

export async function endpoint(cluster: Cluster): Promise<Finding[]> {
  const api = await cluster.api();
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

export async function keeper(cluster: Cluster): Promise<Finding[]> {
  const report = await readReport(await cluster.api());
  if (!report) return [{ subject: "keeper", state: "problem", summary: "has never reported" }];
  const { updatedAt, chores } = report;
  const problems = Object.entries(chores).flatMap(([name, { problem, facts }]) => {
    const { unrepaired = [] } = (facts ?? {}) as { unrepaired?: string[] };
    return [...(problem?.split("\n") ?? []), ...unrepaired].map((line) => `${name}: ${line}`);
  });
  if (Date.now() - Date.parse(updatedAt) > 3 * HEARTBEAT_MS) problems.unshift(`silent for ${distance(updatedAt)}`);
  const summary = problems.join("; ") || "every chore is in order";
  return [
    { subject: "keeper", state: problems.length > 0 ? "problem" : "ok", summary, updatedAt, chores },
    expiry("keeper certificate", report.certificateExpiresAt, 0),
  ];
}

export async function joinToken(cluster: Cluster): Promise<Finding[]> {
  const secret = await cluster.secret(secretName(cluster.name, "join", "nodes")).catch(() => undefined);
  const end = secret ? (JSON.parse(secret) as JoinDocument).expiresAt : await reportedTokenEnd(cluster);
  if (end === undefined) throw new Error("none could be read, and the keeper reports none");
  return [expiry("join token", end, 0)];
}

/** An administrator's grant does not cover the join secret, but the keeper says what it last put there. */
async function reportedTokenEnd(cluster: Cluster): Promise<string | undefined> {
  const facts = (await readReport(await cluster.api()))?.chores.joinSecrets?.facts;
  return (facts as { expiries?: Record<string, string> } | undefined)?.expiries?.nodes;
}

/** Every source renews with a third of the life left, or earlier. */
function certificate(subject: string, { validFrom, validTo }: X509Certificate): Finding {
  return expiry(subject, validTo, Math.min((Date.parse(validTo) - Date.parse(validFrom)) / 10, 6 * MONTH_MS));
}
