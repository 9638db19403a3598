import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { listExpr } from "../../core/terraform";
import { tcpPorts } from "../../kubernetes/network-policy";
import { ipBlocks } from "../../kubernetes/provider-blocks";
import { rangesOutside } from "../../network/complement";
import type { HostNamespace } from "../../workloads/host-namespace";
import { podLabels } from "../../workloads/workload";
import { API_SERVER } from "./layout";

const NOT_PUBLIC = ["10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"];

/** The API server dials its tenant's webhook URLs, which must not lead into the host's network. */
export function webhookEgress(scope: Construct, namespace: HostNamespace): ITerraformDependable {
  // No `except`: the VPC CNI denies all traffic to such a range, even what other policies allow, such as DNS.
  const to = ipBlocks(rangesOutside(listExpr`concat(${NOT_PUBLIC}, ${namespace.host.vpcCidrs})`));
  return namespace.addNetworkPolicy(scope, API_SERVER, {
    podSelector: { matchLabels: podLabels(API_SERVER) },
    policyTypes: ["Egress"],
    egress: [{ to, ports: tcpPorts(443) }],
  });
}
