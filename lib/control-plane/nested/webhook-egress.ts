import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { expr, listExpr } from "../../core/terraform";
import { rangesOutside } from "../../network/complement";
import type { HostNamespace } from "../../workloads/host-namespace";
import { podLabels } from "../../workloads/workload";
import { API_SERVER } from "./layout";

const NOT_PUBLIC = ["10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"];

/** The API server dials its tenant's webhook URLs, which must not lead into the host's network. */
export function webhookEgress(scope: Construct, namespace: HostNamespace): ITerraformDependable {
  const policy = namespace.addNetworkPolicy(scope, API_SERVER, {
    podSelector: { matchLabels: podLabels(API_SERVER) },
    policyTypes: ["Egress"],
    egress: [{ ports: [{ protocol: "TCP", port: "443" }] }],
  });
  // No `except`: the VPC CNI denies all traffic to such a range, even what other policies allow, such as DNS.
  // cdktf's own dynamic blocks do not work inside a list of blocks.
  policy.addOverride("spec.egress.0.dynamic.to", {
    for_each: rangesOutside(listExpr`concat(${NOT_PUBLIC}, ${namespace.host.vpcCidrs})`),
    content: { ip_block: { cidr: expr`to.value` } },
  });
  return policy;
}
