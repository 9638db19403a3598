import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { SharedCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import { poolSettings } from "./settings";

/** The team's half: nodes in its own account, from the handoff of a `PlatformStack`. */
export class TeamStack extends TerraformStack {
  constructor(scope: Construct, id: string, handoff: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const cluster = new SharedCluster(this, "cluster", { handoff });
    cluster.addNodePool("general", poolSettings());
    new TerraformOutput(this, "kubeconfig_command", { value: cluster.kubeconfigCommand });
  }
}
