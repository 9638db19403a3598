/** The keeper passes a cluster's tags on to what controllers make for it. */
import { RESERVED_TAG_PREFIXES } from "../contracts/tags";
import { AwsEnvironment } from "../core/stack";
import type { PolicyStatement } from "../identity/policy";
import type { HostNamespace } from "../workloads/host-namespace";

/** Lets a role tag what has the given tag already, with any key but those that say whose a resource is. */
export function mayTag(actions: string[], resources: string[], [key, value]: [string, string]): PolicyStatement {
  return {
    actions,
    resources,
    conditions: {
      StringEquals: { [`aws:ResourceTag/${key}`]: value },
      "ForAllValues:StringNotLike": { "aws:TagKeys": RESERVED_TAG_PREFIXES.map((prefix) => `${prefix}*`) },
    },
  };
}

/** What it needs for the control plane's volumes on the host, which the host's EBS driver tags with their namespace. */
export function hostTaggingStatements(namespace: HostNamespace): PolicyStatement[] {
  const volumes = AwsEnvironment.of(namespace).arn("ec2", "volume/*", { region: namespace.host.region });
  return [
    { actions: ["ec2:DescribeSecurityGroups", "ec2:DescribeVolumes"], resources: ["*"] },
    mayTag(["ec2:CreateTags"], [volumes], ["kubernetes.io/created-for/pvc/namespace", namespace.name]),
  ];
}
