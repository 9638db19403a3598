import { type Handler, replaceInBody } from "../handler";

/** moto loses the ICMP type and code of a network ACL's entry. */
export function aclIcmp(): Handler {
  const known = new Map<string, string>();
  return async (request, next) => {
    const { action, params } = request;
    if (action === "CreateNetworkAclEntry" || action === "ReplaceNetworkAclEntry") {
      const entry = ["NetworkAclId", "RuleNumber", "Egress"].map((name) => params.get(name)).join();
      const codes = `<code>${params.get("Icmp.Code")}</code><type>${params.get("Icmp.Type")}</type>`;
      known.set(entry, params.has("Icmp.Type") ? `<icmpTypeCode>${codes}</icmpTypeCode>` : "");
    }
    const response = await next(request);
    if (action !== "DescribeNetworkAcls") return response;
    return replaceInBody(
      response,
      /<networkAclId>([^<]*)<\/networkAclId>(?:(?!<networkAclId>).)*?<\/entrySet>/gs,
      (acl, id) =>
        acl.replace(
          /<ruleNumber>(\d+)<\/ruleNumber>.*?<egress>(\w+)<\/egress>/gs,
          (entry, number, egress) => entry + (known.get([id, number, egress].join()) ?? ""),
        ),
    );
  };
}
