import { element } from "../calls";
import { type Handler, replaceInBody } from "../handler";

/** moto keeps the description of a security group rule only if the rule names an address range. */
export function ruleDescriptions(): Handler {
  const descriptions = new Map<string, string>();
  return async (request, next) => {
    const { action, params } = request;
    const response = await next(request);
    if (action.startsWith("AuthorizeSecurityGroup")) {
      const rule = "IpPermissions.1";
      const given = params.get(`${rule}.Groups.1.Description`) ?? params.get(`${rule}.PrefixListIds.1.Description`);
      if (given) descriptions.set(element(response.body.toString(), "securityGroupRuleId"), given);
    }
    if (action === "ModifySecurityGroupRules") {
      descriptions.delete(params.get("SecurityGroupRule.1.SecurityGroupRuleId") ?? "");
    }
    if (action !== "DescribeSecurityGroupRules") return response;
    return replaceInBody(response, /<securityGroupRuleId>([^<]*)<\/securityGroupRuleId>/g, (found, id) => {
      const description = descriptions.get(id)?.replaceAll("&", "&amp;");
      return description ? `${found}<description>${description}</description>` : found;
    });
  };
}
