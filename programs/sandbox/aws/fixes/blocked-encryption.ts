import { element } from "../calls";
import { type Handler, replaceInBody } from "../handler";

/** A new bucket blocks SSE-C, and reports that until a configuration says otherwise. moto knows nothing of it. */
export function blockedEncryption(): Handler {
  const blocked = new Map<string, string>();
  return async (request, next) => {
    const response = await next(request);
    const [, bucket] = (request.service === "s3" && /^\/([^/?]+)\/?\?encryption=?$/.exec(request.path)) || [];
    if (!bucket || response.status >= 300) return response;
    const given = element(request.body.toString(), "EncryptionType");
    if (given) blocked.set(bucket, given);
    const type = `<EncryptionType>${blocked.get(bucket) ?? "SSE-C"}</EncryptionType>`;
    return replaceInBody(response, /(?=<\/Rule>)/, () => `<BlockedEncryptionTypes>${type}</BlockedEncryptionTypes>`);
  };
}
