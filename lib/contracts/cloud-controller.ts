/** What the constructs and the keeper's program both know of the cloud controller. */

export interface CloudProviderConfig {
  readonly clusterName: string;
  readonly region: string;
  readonly vpcId: string;
  /** The role to assume in the nodes' account. */
  readonly roleArn?: string;
}

/** What the commands `await-nodes` and `follow-nodes` are told. */
export interface NodesWatch extends Omit<CloudProviderConfig, "vpcId"> {
  /** Where to keep the cloud controller's configuration. */
  readonly file?: string;
  /** Where `follow-nodes` says whether the cloud controller has the current configuration. */
  readonly listen?: { readonly port: number; readonly host?: string };
}

export function cloudProviderConfig({ clusterName, region, vpcId, roleArn }: CloudProviderConfig): string {
  const lines = [
    "[Global]",
    `KubernetesClusterID = ${clusterName}`,
    `Region = ${region}`,
    `VPC = ${vpcId}`,
    // With neither of these, the controller asks the metadata service which instance it runs on. It would use the
    // subnet only for a balancer that has no other, and no subnet is better than an arbitrary one.
    roleArn === undefined ? "SubnetID = none" : `RoleARN = ${roleArn}`,
  ];
  return `${lines.join("\n")}\n`;
}
