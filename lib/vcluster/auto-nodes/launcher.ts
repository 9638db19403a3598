import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { Architecture } from "../../contracts/checksums";
import { AUTO_NODE, CLUSTER_TAG } from "../../contracts/tags";
import { requireLiterals } from "../../core/errors";
import { AwsEnvironment } from "../../core/stack";
import { expr, listExpr } from "../../core/terraform";
import { type IRole, Role, trustService } from "../../identity/role";
import type { ClusterNodes } from "../../nodes/cluster-nodes";
import { forwarderScript } from "../../nodes/forwarder";
import { NodeTemplate, type NodeTemplateOptions } from "../../nodes/node-template";

/** What the AWS provider reads to make, refresh and destroy an instance. */
const READS = [
  "ec2:DescribeInstanceCreditSpecifications",
  "ec2:DescribeInstanceTypes",
  "ec2:DescribeInstances",
  "ec2:DescribeLaunchTemplateVersions",
  "ec2:DescribeLaunchTemplates",
  "ec2:DescribeTags",
  "ec2:DescribeVolumes",
  "ec2:DescribeVpcs",
];

export interface NodeLauncherProps {
  readonly template: NodeTemplateOptions;
  readonly nodes: ClusterNodes;
  /** Who the Platform is to AWS. */
  readonly principalArn: string;
}

/**
 * All that the Platform needs to launch one cluster's nodes: launch templates, and a role that can use only those.
 * With a role for each cluster, the Platform's own never changes, and no policy grows with the fleet.
 */
export class NodeLauncher extends Construct {
  public readonly role: Role;
  /** What files/node.tf reads. It gains a launch template with each architecture. */
  public readonly properties: Record<string, string>;
  public readonly templates: Partial<Record<Architecture, NodeTemplate>> = {};
  private readonly nodeRole: IRole;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: NodeLauncherProps,
  ) {
    super(scope, id);
    const { contract, network } = props.nodes;
    requireLiterals(this, { tags: props.template.tags });
    const ec2 = trustService(this, "ec2");
    this.nodeRole = props.template.role ?? new Role(this, "node-role", { trust: [ec2] });
    this.role = new Role(this, "role", {
      // A Pod Identity session passes its tags on.
      trust: [{ actions: ["sts:AssumeRole", "sts:TagSession"], principals: { AWS: props.principalArn } }],
    });
    this.grantLaunch(String(ec2.principals?.Service));
    this.properties = {
      region: network.region,
      "vcluster.com/ccm-enabled": String(contract.cloudController),
      "virtual-clusters/role": this.role.roleArn,
      "virtual-clusters/subnets": expr`join(" ", ${network.subnets("private").ids})`,
      "virtual-clusters/forwarder": forwarderScript(contract.hostname, contract.forwards),
    };
  }

  /** What nodes launch after, and what must outlive them. */
  public get ready(): ITerraformDependable[] {
    const { network, securityGroup } = this.props.nodes;
    return [this.role.policy, this.nodeRole.policy, ...network.ready, ...securityGroup.rules];
  }

  public allow(architecture: Architecture): void {
    if (this.templates[architecture]) return;
    const { contract, network, securityGroup } = this.props.nodes;
    const { resource } = (this.templates[architecture] = new NodeTemplate(this, architecture, {
      ...this.props.template,
      clusterName: contract.clusterName,
      network,
      architecture,
      securityGroups: [securityGroup],
      role: this.nodeRole,
      tags: { ...this.props.template.tags, [AUTO_NODE]: "true" },
    }));
    this.properties[`virtual-clusters/launch-template-${architecture}`] = resource.id;
    const image = this.arn(`image/${resource.imageId}`, "*");
    this.role.addToPolicy({ actions: ["ec2:RunInstances"], resources: [resource.arn, image] });
  }

  private grantLaunch(ec2Service: string): void {
    const { contract, network, securityGroup } = this.props.nodes;
    const made = ["instance/*", "volume/*", "network-interface/*"].map((it) => this.arn(it));
    const ours = (key: string): Record<string, string> => ({
      [`aws:${key}/${CLUSTER_TAG}`]: contract.clusterName,
      [`aws:${key}/${AUTO_NODE}`]: "true",
    });
    // The subnets of a shared VPC belong to another account.
    const subnets = listExpr`formatlist(${this.arn("subnet/%s", "*")}, ${network.subnets("private").ids})`;
    for (const statement of [
      { actions: ["ec2:RunInstances"], resources: subnets },
      { actions: ["ec2:RunInstances"], resources: [this.arn(`security-group/${securityGroup.securityGroupId}`)] },
      { actions: ["ec2:RunInstances"], resources: made, conditions: { StringEquals: ours("RequestTag") } },
      {
        actions: ["ec2:CreateTags"],
        resources: made,
        conditions: { StringEquals: { ...ours("RequestTag"), "ec2:CreateAction": "RunInstances" } },
      },
      {
        actions: ["ec2:TerminateInstances"],
        resources: [this.arn("instance/*")],
        conditions: { StringEquals: ours("ResourceTag") },
      },
      {
        actions: ["iam:PassRole"],
        resources: [this.nodeRole.roleArn],
        conditions: { StringEquals: { "iam:PassedToService": ec2Service } },
      },
      // It shows user data, which holds the Platform's join token.
      {
        actions: ["ec2:DescribeInstanceAttribute"],
        resources: [this.arn("instance/*")],
        conditions: { StringEquals: ours("ResourceTag") },
      },
      { actions: READS, resources: ["*"], conditions: { StringEquals: { "aws:RequestedRegion": network.region } } },
    ]) {
      this.role.addToPolicy(statement);
    }
  }

  private arn(resource: string, account?: string): string {
    return AwsEnvironment.of(this).arn("ec2", resource, { region: this.props.nodes.network.region, account });
  }
}
