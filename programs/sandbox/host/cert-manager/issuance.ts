import { X509Certificate } from "node:crypto";
import { type KeyPair, PEM_CERTIFICATE } from "../../../../lib/contracts/certificates";
import { type DataObject, secretData, secretValue } from "../../../shared/kube-api";
import type { KubeClient, KubeObject } from "../client";
import { type Contents, newKey, sign } from "./signing";

export const API = "/apis/cert-manager.io/v1";
/**
 * cert-manager grants no certificate for under an hour. To watch a renewal sooner, put seconds in this ConfigMap,
 * under a Certificate's name or under `leaves` for all that are no CA.
 */
const LIFETIMES = "/api/v1/namespaces/kube-system/configmaps/sandbox-certificate-lifetimes";

export interface Certificate extends KubeObject {
  readonly spec: Contents & {
    readonly secretName: string;
    readonly secretTemplate?: object;
    /** In whole hours. */
    readonly duration?: string;
    readonly privateKey?: { readonly algorithm?: string; readonly rotationPolicy?: string };
    readonly issuerRef: { readonly name: string; readonly kind?: string };
  };
}

/** Writes a Certificate's Secret as cert-manager's CA and self-signed issuers do. Gives its lifetime in seconds. */
export async function issue(client: KubeClient, certificate: Certificate): Promise<number> {
  const { metadata, spec } = certificate;
  const secrets = `/api/v1/namespaces/${metadata.namespace}/secrets`;
  const issuer = await findIssuer(client, certificate);
  const existing = await find(client, `${secrets}/${spec.secretName}`);
  const kept = spec.privateKey?.rotationPolicy === "Never" && secretValue(existing, "tls.key");
  const key = kept || newKey(spec.privateKey?.algorithm);

  const cut = (await find(client, LIFETIMES))?.data ?? {};
  const asked = parseInt(spec.duration ?? "2160h") * 3600;
  const seconds = Number(cut[metadata.name] ?? (spec.isCA ? asked : (cut.leaves ?? asked)));
  const own = await sign(spec, key, new Date(Date.now() + seconds * 1000), issuer);

  // `tls.crt` has the chain without a self-signed root, and `ca.crt` the top of it, root or not.
  const parents = [...new Set(issuer?.certificate.match(new RegExp(PEM_CERTIFICATE, "g")))].map((pem) => `${pem}\n`);
  const chain = [own, ...parents.filter((pem) => !isSelfSigned(pem))].join("");
  const data = secretData({ "tls.crt": chain, "tls.key": key, "ca.crt": parents.at(-1) ?? own });
  const secret = { metadata: { ...spec.secretTemplate, name: spec.secretName }, type: "kubernetes.io/tls", data };
  await (existing ? client.call("PUT", `${secrets}/${spec.secretName}`, secret) : client.call("POST", secrets, secret));
  return seconds;
}

/** Fails while the issuer or its Secret is missing. */
async function findIssuer(client: KubeClient, { metadata, spec }: Certificate): Promise<KeyPair | undefined> {
  const { name, kind } = spec.issuerRef;
  const [path, namespace] =
    kind === "ClusterIssuer"
      ? [`${API}/clusterissuers/${name}`, "cert-manager"]
      : [`${API}/namespaces/${metadata.namespace}/issuers/${name}`, metadata.namespace];
  const { ca } = (await client.call<{ spec: { ca?: { secretName: string } } }>("GET", path)).spec;
  if (!ca) return undefined;
  const secret = await client.call<DataObject>("GET", `/api/v1/namespaces/${namespace}/secrets/${ca.secretName}`);
  const value = (key: string): string => secretValue(secret, key) ?? "";
  return { certificate: value("tls.crt") + value("ca.crt"), key: value("tls.key") };
}

async function find(client: KubeClient, path: string): Promise<DataObject | undefined> {
  return (await client.exists(path)) ? client.call<DataObject>("GET", path) : undefined;
}

function isSelfSigned(pem: string): boolean {
  const certificate = new X509Certificate(pem);
  return certificate.verify(certificate.publicKey);
}
