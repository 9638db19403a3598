import { accountOf } from "../calls";
import { type Handler, replaceInBody } from "../handler";
import { result, tags } from "../xml";

const NEWER = /^arn:[\w-]+:iam::aws:policy\/(AmazonEBSCSIDriverEKSClusterScopedPolicy)$/;

/** Lets roles have those of AWS's managed policies that are newer than moto's copy of them. */
export function newerPolicies(): Handler {
  const attached = new Map<string, Set<string>>();
  return async (request, next) => {
    const { service, action, params } = request;
    const arn = params.get("PolicyArn") ?? "";
    const changes = ["AttachRolePolicy", "DetachRolePolicy"].includes(action) && NEWER.test(arn);
    if (service !== "iam" || !(changes || action === "ListAttachedRolePolicies")) return next(request);
    const role = `${await accountOf(request, next)}/${params.get("RoleName")}`;
    const arns = attached.get(role) ?? new Set();
    attached.set(role, arns);
    if (changes) {
      if (action === "AttachRolePolicy") arns.add(arn);
      else arns.delete(arn);
      return result(request, "");
    }
    const members = [...arns].map((PolicyArn) =>
      tags({ member: tags({ PolicyName: PolicyArn.split("/")[1] ?? "", PolicyArn }) }),
    );
    return replaceInBody(await next(request), /<AttachedPolicies\s*(\/?)>/, (_, empty) =>
      ["<AttachedPolicies>", ...members, empty && "</AttachedPolicies>"].join(""),
    );
  };
}
