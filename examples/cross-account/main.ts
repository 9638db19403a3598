// A platform team runs the control plane, and the payments team runs the nodes in its own account.
// The two stacks share nothing but handoff.json, and would usually live in two repositories.
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { HostCluster, SharedCluster, VirtualCluster } from "cdktf-virtual-clusters";

const app = new App();

const platform = new TerraformStack(app, "platform");
new AwsProvider(platform, "aws", { region: "us-east-1" });
const { handoff } = new VirtualCluster(platform, "payments", {
  host: HostCluster.fromEks(platform, "host", { clusterName: "platform" }),
  endpoint: { internal: true },
  sharedWith: { account: "210987654321" },
});
new TerraformOutput(platform, "handoff", { value: handoff });

// After the platform's deploy: terraform output -json handoff > handoff.json
const team = new TerraformStack(app, "team");
new AwsProvider(team, "aws", { region: "us-east-1", profile: "team" });
const cluster = new SharedCluster(team, "payments", { handoff: join(__dirname, "handoff.json") });
cluster.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 2, maxSize: 10 });
new TerraformOutput(team, "kubeconfig_command", { value: cluster.kubeconfigCommand });

app.synth();
