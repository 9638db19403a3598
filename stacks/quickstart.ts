import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { ControlPlane, HostCluster, type HostOptions, VirtualCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import {
  choiceSetting,
  flagSetting,
  hostSettings,
  listSetting,
  poolSettings,
  setting,
  versionSetting,
} from "./settings";

/** One cluster with one pool, or the one that a `vcluster.yaml` describes. docs/getting-started.md lists its settings. */
export class QuickstartStack extends TerraformStack {
  constructor(scope: Construct, id: string, hostOptions: HostOptions = {}) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const host = HostCluster.fromEks(this, "host", { ...hostSettings(), ...hostOptions });

    const name = setting("CLUSTER_NAME") ?? "demo";
    const path = setting("VCLUSTER_YAML");
    const engine = choiceSetting("ENGINE", ["nested", "vcluster"]);
    const props = {
      host,
      controlPlane: engine && ControlPlane[engine](),
      region: setting("NODE_REGION"),
      kubernetesVersion: versionSetting(),
      endpoint: { internal: flagSetting("INTERNAL"), allowedCidrs: listSetting("ALLOWED_CIDRS") },
    };
    const cluster = path
      ? VirtualCluster.fromVClusterYaml(this, name, { ...props, path })
      : new VirtualCluster(this, name, props);
    if (!path) cluster.addNodePool("general", poolSettings());

    new TerraformOutput(this, "cluster_name", { value: cluster.clusterName });
    new TerraformOutput(this, "endpoint", { value: cluster.endpoint.url });
    new TerraformOutput(this, "kubeconfig_command", { value: cluster.kubeconfigCommand });
  }
}
