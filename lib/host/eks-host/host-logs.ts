import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { DataAwsCloudwatchLogGroups } from "@cdktf/provider-aws/lib/data-aws-cloudwatch-log-groups";
import { TerraformElement } from "cdktf";
import type { Construct } from "constructs";
import { expr } from "../../core/terraform";
import type { DeployedHost } from "./deployed-host";

/** The group for the host's own logs. EKS would make it itself, and keep its logs for ever. */
export function hostLogs(
  scope: Construct,
  { clusterName, region }: { readonly clusterName: string; readonly region: string },
  deployed: DeployedHost,
): CloudwatchLogGroup {
  const name = `/aws/eks/${clusterName}/cluster`;
  const group = new CloudwatchLogGroup(scope, "logs", { region, name, retentionInDays: 90 });
  // After a destroy, EKS makes the group again for the last lines, with a role that no policy of ours can hold back.
  const found = new DataAwsCloudwatchLogGroups(scope, "found-logs", { region, logGroupNamePrefix: name });
  const leftOver = expr`[for it in ${found.fqn}.log_group_names : it if it == ${name} && !${deployed.exists}]`;
  new OptionalImport(scope, "adopt-logs", group, expr`toset(${leftOver})`, `${expr`each.key`}@${region}`);
  return group;
}

/** An `import` block for each of none or one. cdktf's own `importFrom` fails the plan if there is nothing to import. */
class OptionalImport extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly group: CloudwatchLogGroup,
    private readonly found: string,
    private readonly importId: string,
  ) {
    super(scope, id);
  }

  public override toTerraform(): object {
    const to = `${this.group.terraformResourceType}.${this.group.friendlyUniqueId}`;
    return { import: [{ for_each: this.found, id: this.importId, to }] };
  }
}
