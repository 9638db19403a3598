// Gateway nodes in a DMZ take HTTPS from the internet, and can reach nothing in the VPC but their cluster.
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { HostCluster, Network, SecurityGroup, VirtualCluster } from "cdktf-virtual-clusters";

const app = new App();
const stack = new TerraformStack(app, "shop");
new AwsProvider(stack, "aws", { region: "us-east-1" });
const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });

const network = new Network(stack, "network", { cidr: "10.20.0.0/16" });
network.addTier("dmz", {
  slot: 1,
  egress: "internet",
  acl: {
    inbound: [{ action: "allow", cidr: "0.0.0.0/0", protocol: "tcp", port: 443 }],
    outbound: [{ action: "deny", cidr: network.cidr, protocol: "all" }],
  },
});
const https = new SecurityGroup(stack, "https", { network, description: "HTTPS to the gateways" });
https.allowFrom("internet", { cidr: "0.0.0.0/0" }, { protocol: "tcp", port: 443 });

const cluster = new VirtualCluster(stack, "shop", { host, network });
cluster.addNodePool("general", { instanceTypes: ["m7i.large"], minSize: 2, maxSize: 10 });
cluster.addNodePool("gateway", {
  instanceTypes: ["c7i.large"],
  minSize: 2,
  subnetTier: "dmz",
  securityGroups: [https],
  taints: [{ key: "example.org/gateway", effect: "NoSchedule" }],
});
app.synth();
