import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsEksNodeGroup } from "@cdktf/provider-aws/lib/data-aws-eks-node-group";
import { DataAwsEksNodeGroups } from "@cdktf/provider-aws/lib/data-aws-eks-node-groups";
import { Construct } from "constructs";
import { expr, numberExpr } from "../../core/terraform";

/** The host as EKS has it before a deploy. It refers to no resource, so every plan reads it. All are expressions. */
export class DeployedHost extends Construct {
  public readonly exists: string;
  /** Null if there is no host yet. */
  public readonly version: string;
  /** Whether any address may reach its API. True if there is no host yet. */
  public readonly isOpen: string;
  /** A list of `aws_eks_node_group` data sources. */
  public readonly nodeGroups: string;

  constructor(scope: Construct, id: string, place: { readonly clusterName: string; readonly region: string }) {
    super(scope, id);
    const { clusterName, region } = place;
    const all = new DataAwsEksClusters(this, "all", { region });
    this.exists = expr`contains(${all.fqn}.names, ${clusterName})`;
    const count = numberExpr`${this.exists} ? 1 : 0`;
    const cluster = new DataAwsEksCluster(this, "cluster", { region, name: clusterName, count });
    this.version = expr`one(${cluster.fqn}[*].version)`;
    const open = expr`it.endpoint_public_access && contains(it.public_access_cidrs, "0.0.0.0/0")`;
    this.isOpen = expr`alltrue([for it in flatten(${cluster.fqn}[*].vpc_config) : ${open}])`;

    const names = new DataAwsEksNodeGroups(this, "group-names", { ...place, count });
    const groups = new DataAwsEksNodeGroup(this, "groups", { ...place, nodeGroupName: expr`each.key` });
    groups.addOverride("for_each", expr`toset(flatten(${names.fqn}[*].names))`);
    this.nodeGroups = expr`values(${groups.fqn})`;
  }
}
