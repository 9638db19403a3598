import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BUNDLE_KEY, PEM_CERTIFICATE, RENEWED_LABEL } from "../../lib/contracts/certificates";
import { type DataObject, type KubeApi, secretData, secretValue } from "../shared/kube-api";

/**
 * Copies a chained CA without its parents. cert-manager puts those in `tls.crt`, and the root in the `ca.crt` of all
 * that the CA issues, so the cluster would take any certificate of the company's for one of its users.
 */
export async function publishAuthority(
  api: KubeApi,
  path: string,
  chain: DataObject,
  copy?: DataObject,
): Promise<void> {
  const pem = ["tls.crt", "ca.crt"].map((key) => secretValue(chain, key) ?? "").join("\n");
  const [own, ...parents] = new Set(pem.match(new RegExp(PEM_CERTIFICATE, "g")));
  const key = secretValue(chain, "tls.key");
  if (!own || !key) return;
  const data = secretData({ "tls.crt": `${own}\n`, "tls.key": key, [BUNDLE_KEY]: `${[own, ...parents].join("\n")}\n` });
  if (isDeepStrictEqual(data, copy?.data)) return;
  const metadata = { name: basename(path), labels: { [RENEWED_LABEL]: "true" } };
  await api.apply(path, { apiVersion: "v1", kind: "Secret", metadata, data });
  console.log(`Published the CA in ${metadata.name}.`);
}
