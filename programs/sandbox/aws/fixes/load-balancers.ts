import { type Handler, replaceInBody } from "../handler";

const PRIVATE_LINK_RULES = "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic";

/** moto forgets whether a load balancer's security groups apply to PrivateLink. */
export function privateLinkRules(): Handler {
  const settings = new Map<string, string>();
  return async (request, next) => {
    const response = await next(request);
    if (request.service !== "elasticloadbalancing" || response.status !== 200) return response;
    const setting = request.params.get(PRIVATE_LINK_RULES);
    if (setting) settings.set(request.params.get("LoadBalancerArn") ?? "", setting);
    if (request.action !== "DescribeLoadBalancers") return response;
    return replaceInBody(response, /<LoadBalancerArn>([^<]*)<\/LoadBalancerArn>/g, (found, arn) =>
      settings.has(arn) ? `${found}<${PRIVATE_LINK_RULES}>${settings.get(arn)}</${PRIVATE_LINK_RULES}>` : found,
    );
  };
}
