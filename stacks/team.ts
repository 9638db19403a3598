import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { Network, SharedCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import { choiceSetting, poolSettings } from "./settings";

/** The team's half: nodes in its own account, from the handoff of a `PlatformStack`. */
export class TeamStack extends TerraformStack {
  constructor(scope: Construct, id: string, handoff: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const network = new Network(this, "network", { nat: choiceSetting("NAT", ["single", "perZone", "none"]) });
    const cluster = new SharedCluster(this, "cluster", { handoff, network });
    // Admins reach the API from anywhere in the VPC, such as a VPN or a bastion.
    cluster.link.allowFrom("vpc", { cidr: network.cidr });
    cluster.addNodePool("general", poolSettings());
    new TerraformOutput(this, "kubeconfig_command", { value: cluster.kubeconfigCommand });
  }
}
