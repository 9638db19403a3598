import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { HostCluster, type HostOptions, VirtualCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import { choiceSetting, flagSetting, listSetting, poolSettings, setting } from "./settings";

/** One cluster with one pool. docs/getting-started.md lists its settings. */
export class QuickstartStack extends TerraformStack {
  constructor(scope: Construct, id: string, hostOptions: HostOptions = {}) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const host = HostCluster.fromEks(this, "host", {
      clusterName: setting("HOST_CLUSTER") ?? "platform",
      storageClass: setting("STORAGE_CLASS"),
      ...hostOptions,
    });

    const cluster = new VirtualCluster(this, setting("CLUSTER_NAME") ?? "demo", {
      host,
      region: setting("NODE_REGION"),
      kubernetesVersion: choiceSetting("KUBERNETES_VERSION", ["1.33", "1.34"]),
      endpoint: { internal: flagSetting("INTERNAL"), allowedCidrs: listSetting("ALLOWED_CIDRS") },
    });
    cluster.addNodePool("general", poolSettings());

    new TerraformOutput(this, "cluster_name", { value: cluster.clusterName });
    new TerraformOutput(this, "endpoint", { value: cluster.endpoint.url });
    new TerraformOutput(this, "kubeconfig_command", { value: cluster.kubeconfigCommand });
  }
}
