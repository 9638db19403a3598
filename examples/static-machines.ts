// Three machines in a network without DHCP join a cluster beside its EC2 nodes. After the deploy:
//   virtual-clusters join-command <cluster_name> --class line --machine line-1 --seed seeds/line-1
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { AddressPool, HostCluster, Network, VirtualCluster } from "cdktf-virtual-clusters";

const app = new App();
const stack = new TerraformStack(app, "factory");
new AwsProvider(stack, "aws", { region: "us-east-1" });
const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });

// Pods on the machines and on EC2 reach each other over the company's transit gateway.
const network = new Network(stack, "network", { cidr: "10.20.0.0/16" });
network.subnets("private").addRoute("factory", "192.168.10.0/24", { transitGatewayId: "tgw-0123456789abcdef0" });

const cluster = new VirtualCluster(stack, "factory", { host, network });
cluster.addNodePool("general", { instanceTypes: ["t3.large"] });

const addresses = new AddressPool(stack, "floor", {
  cidr: "192.168.10.0/24",
  gateway: "192.168.10.1",
  first: "192.168.10.101",
});
const line = cluster.addMachineClass("line", {
  devices: [
    {
      name: "ens192",
      networkName: "Factory floor",
      addressPools: [addresses],
      nameservers: ["192.168.10.2"],
      searchDomains: ["factory.example.org"],
    },
  ],
  labels: { site: "factory" },
});
for (const name of ["line-1", "line-2", "line-3"]) line.addMachine(name);

new TerraformOutput(stack, "cluster_name", { value: cluster.clusterName });
app.synth();
