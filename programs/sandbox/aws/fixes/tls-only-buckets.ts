import { type Handler, parseJson } from "../handler";

/**
 * A bucket that denies plain HTTP would deny every call: the sandbox plays AWS's HTTPS endpoints without TLS, and moto
 * reads no such condition anyway. So moto gets the policy without that statement, and callers read back all of it.
 */
export function tlsOnlyBuckets(): Handler {
  const policies = new Map<string, Buffer>();
  return async (request, next) => {
    const [, bucket] = (request.service === "s3" && /^\/([^/?]+)\/?\?policy=?$/.exec(request.path)) || [];
    if (!bucket) return next(request);
    if (request.method === "PUT") {
      const policy = parseJson<{ Statement: object | object[] }>(request);
      const kept = [policy.Statement].flat().filter((it) => !JSON.stringify(it).includes('"aws:SecureTransport"'));
      const response = await next({ ...request, body: Buffer.from(JSON.stringify({ ...policy, Statement: kept })) });
      if (response.status < 300) policies.set(bucket, request.body);
      return response;
    }
    const response = await next(request);
    const body = request.method === "GET" && response.status === 200 && policies.get(bucket);
    return body ? { ...response, body } : response;
  };
}
