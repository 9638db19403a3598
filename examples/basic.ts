// Two clusters on one host: one with every default, and one with a network and a pool of its own choosing.
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";

const app = new App();
const stack = new TerraformStack(app, "clusters");
new AwsProvider(stack, "aws", { region: "us-east-1" });
const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });

const payments = new VirtualCluster(stack, "payments", { host });
payments.addNodePool("general", { instanceTypes: ["t3.large"], minSize: 2, maxSize: 10 });

const search = new VirtualCluster(stack, "search", {
  host,
  network: new Network(stack, "search-network", { cidr: "10.20.0.0/16", zones: 3 }),
  endpoint: { allowedCidrs: ["192.0.2.0/24"] },
});
search.addNodePool("batch", {
  instanceTypes: ["m7g.large"],
  spot: true,
  minSize: 0,
  maxSize: 20,
  labels: { team: "search" },
});

new TerraformOutput(stack, "payments_kubeconfig", { value: payments.kubeconfigCommand });
new TerraformOutput(stack, "search_kubeconfig", { value: search.kubeconfigCommand });
app.synth();
