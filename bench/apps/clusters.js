// A stack for each cluster, as a user writes it. Arguments: clusters, pools in each, own machines in each.
const { AwsProvider } = require("@cdktf/provider-aws/lib/provider");
const { App, TerraformStack } = require("cdktf");
const { AddressPool, HostCluster, VirtualCluster } = require("cdktf-virtual-clusters");

const [clusters, pools, machines] = process.argv.slice(2).map(Number);
const app = new App();
for (let i = 0; i < clusters; i++) {
  const stack = new TerraformStack(app, `team-${i}`);
  new AwsProvider(stack, "aws", { region: "us-east-1" });
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const cluster = new VirtualCluster(stack, "cluster", { host, podCidr: machines ? "10.128.0.0/12" : undefined });
  for (let pool = 0; pool < pools; pool++) {
    cluster.addNodePool(`pool-${pool}`, { instanceTypes: ["t3.large"], minSize: 2, maxSize: 10 });
  }
  if (machines) {
    const addresses = new AddressPool(stack, "addresses", { cidr: "192.168.0.0/20", gateway: "192.168.0.1" });
    const metal = cluster.addMachineClass("metal", { devices: [{ name: "eth0", addressPools: [addresses] }] });
    for (let machine = 1; machine <= machines; machine++) metal.addMachine(`metal-${machine}`);
  }
}
app.synth();
