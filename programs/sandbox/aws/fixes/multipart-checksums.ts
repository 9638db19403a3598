import type { AwsResponse, Handler } from "../handler";

const CHECKSUM = /^x-amz-checksum-(crc32c?|sha1|sha256)$/;

/**
 * An object that was uploaded in parts has a checksum of its parts' checksums. S3 marks that by adding their number,
 * so that no client compares it with the bytes, and gives a copy a checksum of the whole. moto does neither.
 */
export const multipartChecksums: Handler = async (request, next) => {
  if (request.service !== "s3") return next(request);
  const { "x-amz-copy-source": source, ...headers } = request.headers;
  if (typeof source === "string" && !request.path.includes("uploadId=")) {
    const path = source.replace(/^\/?/, "/");
    const original = await next({
      ...request,
      method: "HEAD",
      path,
      headers: { ...headers, "x-amz-checksum-mode": "ENABLED" },
    });
    const algorithm = algorithmOf(original)?.toUpperCase();
    return next({
      ...request,
      headers: { ...(algorithm && { "x-amz-checksum-algorithm": algorithm }), ...request.headers },
    });
  }
  const response = await next(request);
  const parts = /-\d+(?="$)/.exec(response.headers.etag ?? "")?.[0];
  const algorithm = algorithmOf(response);
  if (!parts || !algorithm) return response;
  const name = `x-amz-checksum-${algorithm}`;
  const marked = { [name]: `${response.headers[name]}${parts}`, "x-amz-checksum-type": "COMPOSITE" };
  return { ...response, headers: { ...response.headers, ...marked } };
};

function algorithmOf({ headers }: AwsResponse): string | undefined {
  return Object.keys(headers).flatMap((name) => CHECKSUM.exec(name)?.[1] ?? [])[0];
}
