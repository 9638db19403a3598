import type { Handler } from "../handler";

/** CreateBucket takes tags, and moto drops them. */
export const bucketTags: Handler = async (request, next) => {
  const creates = request.service === "s3" && request.method === "PUT" && /^\/[^/?]+\/?$/.test(request.path);
  const tags = creates && /<Tags>(.+)<\/Tags>/s.exec(request.body.toString())?.[1];
  const response = await next(request);
  if (tags && response.status === 200) {
    const body = Buffer.from(`<Tagging><TagSet>${tags}</TagSet></Tagging>`);
    await next({ ...request, path: `${request.path}?tagging`, body });
  }
  return response;
};
