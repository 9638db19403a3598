/**
 * In a VPC that clusters share, a Service could put another cluster's security group on its own load balancer, and
 * reach all that the group does. IAM sees only the request's group ids, not whose they are, so admission refuses it.
 */
import { expr } from "../core/terraform";
import type { Manifest } from "../kubernetes/objects";

export const SECURITY_GROUP_POLICY = "virtual-clusters-security-groups";
const ANNOTATIONS = ["security-groups", "extra-security-groups"].map(
  (it) => `service.beta.kubernetes.io/aws-load-balancer-${it}`,
);
const apiVersion = "admissionregistration.k8s.io/v1";

export function securityGroupPolicy(allowed: readonly string[]): Manifest[] {
  const metadata = { name: SECURITY_GROUP_POLICY };
  const validations = ANNOTATIONS.map((annotation) => {
    const of = (object: string): string => `${object}.metadata.?annotations[?'${annotation}'].orValue('')`;
    const isUnchanged = `oldObject != null && ${of("oldObject")} == ${of("object")}`;
    const isAllowed = `${of("object")}.split(',').all(id, id.trim() in ${expr`jsonencode(concat([""], ${allowed}))`})`;
    return {
      expression: `${isUnchanged} || ${isAllowed}`,
      message: `${annotation} names a group that is not in the cluster's cloudController.securityGroupIds. Ask the platform team to add it.`,
    };
  });
  // A write to the status can change annotations too.
  const resources = ["services", "services/status"];
  const resourceRules = [
    { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE" as const, "UPDATE" as const], resources },
  ];
  return [
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicy",
      metadata,
      spec: { matchConstraints: { resourceRules }, validations },
    },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: SECURITY_GROUP_POLICY, validationActions: ["Deny"] },
    },
  ];
}
