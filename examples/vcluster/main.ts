// One vcluster.yaml, two ways: on vCluster with Auto Nodes, and with no licence on the nested engine.
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { ControlPlane, HostCluster, VirtualCluster } from "cdktf-virtual-clusters";

const app = new App();
const stack = new TerraformStack(app, "imported");
new AwsProvider(stack, "aws", { region: "us-east-1" });
const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
const path = join(__dirname, "vcluster.yaml");

const production = VirtualCluster.fromVClusterYaml(stack, "production", { host, path });
const staging = VirtualCluster.fromVClusterYaml(stack, "staging", { host, path, controlPlane: ControlPlane.nested() });

new TerraformOutput(stack, "production_kubeconfig", { value: production.kubeconfigCommand });
new TerraformOutput(stack, "staging_kubeconfig", { value: staging.kubeconfigCommand });
app.synth();
