import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { EksHost, type EksHostProps, HostServices, type HostServicesProps } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";
import { listSetting, setting } from "./settings";

/** The EKS cluster that runs control planes, in a VPC of its own. */
export class HostStack extends TerraformStack {
  public readonly host: EksHost;

  constructor(scope: Construct, id: string, props: EksHostProps) {
    super(scope, id);
    new AwsProvider(this, "aws");
    this.host = new EksHost(this, "host", {
      kubernetesVersion: setting("HOST_KUBERNETES_VERSION"),
      allowedCidrs: listSetting("HOST_ALLOWED_CIDRS"),
      ...props,
    });
    new TerraformOutput(this, "host_kubeconfig_command", {
      value: `aws eks update-kubeconfig --name ${this.host.cluster.name} --region ${this.host.region}`,
    });
  }
}

/** What goes into the host once it answers. */
export class HostServicesStack extends TerraformStack {
  constructor(scope: Construct, id: string, props: HostServicesProps) {
    super(scope, id);
    new AwsProvider(this, "aws");
    new HostServices(this, "services", props);
  }
}
