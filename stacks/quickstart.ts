import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";

export class QuickstartStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const host = HostCluster.fromEks(this, "host", { clusterName: "platform" });
    const cluster = new VirtualCluster(this, "demo", { host });
    new TerraformOutput(this, "endpoint", { value: cluster.endpoint.url });
    new TerraformOutput(this, "kubeconfig_command", { value: cluster.kubeconfigCommand });
  }
}
