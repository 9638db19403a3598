import type { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import { EksNodeGroup, type EksNodeGroupConfig } from "@cdktf/provider-aws/lib/eks-node-group";
import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import type { Architecture } from "../../contracts/checksums";
import { integerProblem, literalItems, refuse } from "../../core/errors";
import { architectureOf } from "../../core/instance-types";
import { tagLaunches } from "../../core/launch-tags";
import { NAME_LIMITS, uniqueName } from "../../core/names";
import { expr, listExpr } from "../../core/terraform";
import { Role, trustService } from "../../identity/role";
import type { DeployedHost } from "./deployed-host";
import { SPARE, groupChanges } from "./group-changes";
import { attachAwsPolicies } from "./managed-policies";

const AMI_TYPES = { amd64: "AL2023_x86_64_STANDARD", arm64: "AL2023_ARM_64_STANDARD" } as const;

/** The machines of an `EksHost`. */
export interface HostNodeOptions {
  /**
   * Nitro types. A change from one type to another makes new nodes before the old ones go.
   * @default ["m6i.large"], or ["m7g.large"] for arm64
   */
  readonly instanceTypes?: string[];
  /**
   * Their processors, which `instanceTypes` must fit.
   * @default "amd64"
   */
  readonly architecture?: Architecture;
  /**
   * Keep one in each zone at least: a control plane's volume stays in its zone.
   * @default 3
   */
  readonly count?: number;
  /**
   * Adds as many nodes again, which stay as they are first deployed. They carry the control planes through a change
   * for which EKS must replace the group, such as of `architecture`. The plan stops where one needs them.
   * @default false
   */
  readonly spare?: boolean;
}

interface HostNodesProps extends HostNodeOptions {
  readonly region: string;
  readonly cluster: EksCluster;
  readonly deployed: DeployedHost;
  readonly subnetIds: string[];
  readonly dependsOn: readonly ITerraformDependable[];
}

/** The managed node group on which a host runs control planes. */
export class HostNodes extends Construct {
  public readonly group: EksNodeGroup;
  public readonly launchTemplate: LaunchTemplate;
  public readonly role: Role;

  constructor(scope: Construct, id: string, props: HostNodesProps) {
    super(scope, id);
    const { region, cluster, subnetIds, architecture = "amd64", count = 3, spare = false } = props;
    const { instanceTypes = [architecture === "arm64" ? "m7g.large" : "m6i.large"] } = props;
    refuse(this, [
      integerProblem("count", count, 1, 450),
      instanceTypes.length === 0 && "instanceTypes is empty. Name a type, or leave it out.",
      // EKS would say so only after the minutes that it takes to make the cluster.
      ...literalItems(instanceTypes).map(
        (type) =>
          architectureOf(type) !== architecture &&
          `instanceTypes has "${type}", which is ${architectureOf(type)}, and architecture is "${architecture}". Change one of the two.`,
      ),
    ]);

    const amiType = AMI_TYPES[architecture];
    const changes = groupChanges(this, props.deployed, { instanceTypes, amiType, subnetIds, spare });
    this.role = new Role(this, "role", { region, trust: [trustService(this, "ec2")] });
    const policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"];
    const ebs = { encrypted: "true", volumeType: "gp3", volumeSize: 50, deleteOnTermination: "true" };
    this.launchTemplate = new LaunchTemplate(this, "template", {
      region,
      name: uniqueName(this, NAME_LIMITS.kubernetes),
      instanceType: expr`${changes.typeInTemplate} ? ${instanceTypes}[0] : null`,
      blockDeviceMappings: [{ deviceName: "/dev/xvda", ebs }],
      // With one hop, no control plane's pod can take the node's role.
      metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
    });
    tagLaunches(this.launchTemplate);
    const group: EksNodeGroupConfig = {
      region,
      clusterName: cluster.name,
      version: cluster.version,
      nodeRoleArn: this.role.roleArn,
      subnetIds,
      amiType,
      instanceTypes: listExpr`${changes.typeInTemplate} ? null : ${instanceTypes}`,
      launchTemplate: { id: this.launchTemplate.id, version: Token.asString(this.launchTemplate.latestVersion) },
      scalingConfig: { minSize: count, desiredSize: count, maxSize: count },
      updateConfig: { maxUnavailable: 1 },
      dependsOn: [...props.dependsOn, ...attachAwsPolicies(this.role, policies)],
    };
    const lifecycle = { precondition: changes.checks };
    this.group = new EksNodeGroup(this, "group", { ...group, nodeGroupNamePrefix: changes.namePrefix, lifecycle });
    if (spare) {
      new EksNodeGroup(this, "spare", { ...group, nodeGroupNamePrefix: SPARE, lifecycle: { ignoreChanges: "all" } });
    }
  }
}
