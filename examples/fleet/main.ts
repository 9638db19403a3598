// A stack for each file in clusters/, all in one VPC. A team's change plans only that team's stack.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import {
  HostCluster,
  Network,
  type KubernetesVersion,
  type NodePoolOptions,
  S3State,
  VirtualCluster,
} from "cdktf-virtual-clusters";

interface ClusterFile {
  readonly kubernetesVersion?: KubernetesVersion;
  readonly pools: Readonly<Record<string, NodePoolOptions>>;
}

const app = new App();

function newStack(name: string): TerraformStack {
  const stack = new TerraformStack(app, name);
  new AwsProvider(stack, "aws");
  if (process.env.STATE_BUCKET) new S3State(stack, { bucket: process.env.STATE_BUCKET, prefix: "fleet/" });
  return stack;
}

// A region allows five VPCs by default, so a fleet shares one.
const network = new Network(newStack("network"), "network", { cidr: "10.20.0.0/16" });

const folder = join(__dirname, "clusters");
for (const file of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
  const team = basename(file, ".json");
  const { kubernetesVersion, pools }: ClusterFile = JSON.parse(readFileSync(join(folder, file), "utf8"));
  const stack = newStack(team);
  const host = HostCluster.fromEks(stack, "host", { clusterName: "platform" });
  const cluster = new VirtualCluster(stack, team, { host, network, kubernetesVersion });
  for (const [name, pool] of Object.entries(pools)) cluster.addNodePool(name, pool);
  new TerraformOutput(stack, "endpoint", { value: cluster.endpoint.url });
}

app.synth();
