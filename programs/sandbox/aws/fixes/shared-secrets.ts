import { credentialsFor } from "../accounts";
import { type Handler, parseJson } from "../handler";

/**
 * moto looks for a secret only in the caller's account. AWS finds another account's by its ARN, if the secret has a
 * resource policy. What that policy says is not evaluated here.
 */
export const sharedSecrets: Handler = async (request, next) => {
  const response = await next(request);
  if (request.action !== "GetSecretValue" || response.status === 200) return response;
  const { SecretId } = parseJson<{ SecretId: string }>(request);
  const owner = SecretId.split(":")[4];
  if (!owner) return response;

  const asOwner = { ...request, accessKeyId: credentialsFor(owner).accessKeyId };
  const policy = await next({
    ...asOwner,
    action: "GetResourcePolicy",
    headers: { ...request.headers, "x-amz-target": "secretsmanager.GetResourcePolicy" },
    body: Buffer.from(JSON.stringify({ SecretId })),
  });
  return parseJson<{ ResourcePolicy?: string }>(policy).ResourcePolicy ? next(asOwner) : response;
};
