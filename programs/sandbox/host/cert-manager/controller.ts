import { installCrd } from "../addons";
import type { KubeClient } from "../client";
import { API, type Certificate, issue } from "./issuance";

const RETRY_MS = 1000;
/** A timer cannot be set further ahead, and no sandbox runs for that long. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** Plays cert-manager on a host: issues each Certificate, and renews it after two thirds of its lifetime. */
export async function playCertManager(client: KubeClient, signal: AbortSignal): Promise<void> {
  await installCrd(client, "cert-manager.io", "v1", "Certificate");
  await installCrd(client, "cert-manager.io", "v1", "Issuer");
  await installCrd(client, "cert-manager.io", "v1", "ClusterIssuer", "Cluster");

  /** The version of each Certificate that is being looked after. */
  const current = new Map<string | undefined, Certificate>();
  async function renew(certificate: Certificate): Promise<void> {
    if (signal.aborted || current.get(certificate.metadata.uid) !== certificate) return;
    const wait = await issue(client, certificate).then(
      (seconds) => (seconds * 1000 * 2) / 3,
      () => RETRY_MS,
    );
    setTimeout(() => void renew(certificate), Math.min(wait, LONGEST_WAIT_MS)).unref();
  }
  client.watch<Certificate>(`${API}/certificates`, signal, (certificate, deleted) => {
    const { uid } = certificate.metadata;
    if (deleted) return void current.delete(uid);
    if (JSON.stringify(current.get(uid)?.spec) === JSON.stringify(certificate.spec)) return;
    current.set(uid, certificate);
    void renew(certificate);
  });
}
