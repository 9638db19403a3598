import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { HostCluster, type HostOptions, VirtualCluster } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import { flagSetting, hostSettings, listSetting, setting, versionSetting } from "./settings";

/** The platform's half of a cluster whose nodes run in a team's account. docs/cross-account.md lists its settings. */
export class PlatformStack extends TerraformStack {
  constructor(scope: Construct, id: string, teamAccount: string, hostOptions: HostOptions = {}) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const host = HostCluster.fromEks(this, "host", { ...hostSettings(), ...hostOptions });

    const cluster = new VirtualCluster(this, setting("CLUSTER_NAME") ?? "shared", {
      host,
      region: setting("NODE_REGION"),
      kubernetesVersion: versionSetting(),
      endpoint: { internal: true },
      sharedWith: {
        account: teamAccount,
        adminRoleArns: listSetting("TEAM_ADMINS"),
        withdrawn: flagSetting("WITHDRAWN"),
      },
    });
    new TerraformOutput(this, "handoff", { value: cluster.handoff });
  }
}
