/** Publishes the keys that verify the cluster's service-account tokens, and the document that leads to them. */
import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { ISSUER_DOCUMENTS, type IssuerSettings } from "../../../lib/contracts/keeper-settings";
import { awsConfig } from "../../shared/aws";
import type { Chore } from "../chore";

/** Unchanged documents are written again this often, in case someone has deleted them. */
const REWRITE_MS = 3_600_000;

interface KeySet {
  readonly keys: readonly { readonly alg: string }[];
}

export const issuer: Chore<IssuerSettings> = ({ url, bucket, region }, { api, log }) => {
  const s3 = new S3Client(awsConfig(region));
  const put = (Key: string, Body: string): Promise<unknown> =>
    s3.send(new PutObjectCommand({ Bucket: bucket, Key, Body, ContentType: "application/json" }));
  let published = { keys: "", at: 0 };

  return async () => {
    const keySet = await api.get<KeySet>("/openid/v1/jwks");
    if (!keySet?.keys.length) throw new Error("the API server has no keys at /openid/v1/jwks");
    const keys = JSON.stringify(keySet);
    if (keys !== published.keys || Date.now() > published.at + REWRITE_MS) {
      // The API server's own document leads to an address that only nodes can reach.
      const discovery = {
        issuer: url,
        jwks_uri: `${url}/${ISSUER_DOCUMENTS.keys}`,
        response_types_supported: ["id_token"],
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: [...new Set(keySet.keys.map(({ alg }) => alg))],
        claims_supported: ["sub", "iss"],
      };
      await put(ISSUER_DOCUMENTS.keys, keys);
      await put(ISSUER_DOCUMENTS.discovery, JSON.stringify(discovery));
      if (keys !== published.keys) log(`published the keys of ${url}`);
      published = { keys, at: Date.now() };
    }
    return 60;
  };
};
