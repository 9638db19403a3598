import { type Handler, replaceInBody } from "../handler";

const CONFIG = /<DistributionConfig[ >].*<\/DistributionConfig>/s;
/** AWS adds this, and the provider crashes without it. */
const NO_GROUPS = "<OriginGroups><Quantity>0</Quantity></OriginGroups>";

/** moto forgets parts of a CloudFront distribution's configuration, and invents others. */
export function distributionConfigs(): Handler {
  const configs = new Map<string, string>();
  return async (request, next) => {
    const response = await next(request);
    if (request.service !== "cloudfront" || response.status >= 300) return response;
    const id = /:distribution\/(\w+)<\/ARN>/.exec(response.body.toString())?.[1] ?? "";
    const given = CONFIG.exec(request.body.toString())?.[0];
    if (id && given) configs.set(id, given.includes("<OriginGroups>") ? given : given.replace(">", `>${NO_GROUPS}`));
    return replaceInBody(response, CONFIG, (own) => configs.get(id) ?? own);
  };
}
