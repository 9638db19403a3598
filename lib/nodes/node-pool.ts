import { AutoscalingGroup } from "@cdktf/provider-aws/lib/autoscaling-group";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { DRAIN_HOOK, JOIN_HOOK, REFRESH } from "../contracts/node-pools";
import { AUTOSCALER_TAG_PREFIX, POOL_TAG, clusterTags, discoveryTags } from "../contracts/tags";
import { checkArguments } from "../core/check-arguments";
import { refuse } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { dependOn } from "../core/ordering";
import { inheritedTags } from "../core/tags";
import { expr, text } from "../core/terraform";
import type { IRole } from "../identity/role";
import type { SecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import { desiredCapacity } from "./desired-capacity";
import type { GroupPlan } from "./group-plan";
import { grantImageImport } from "./image-import";
import type { JoinContract } from "./join-contract";
import { LABEL_VALUE, checkNodeOptions } from "./node-options";
import { nodeSettings } from "./node-settings";
import { DEFAULT_DISK_GIB, NodeTemplate } from "./node-template";
import { placePool } from "./pool-network";
import { JOIN_HOOK_SECONDS, type NodePoolOptions, planPool } from "./pool-options";
import { withResolver } from "./resolver";
import { UserData } from "./user-data";

const TAG_LIMITS = { count: 50, key: 128 };

/** What a `NodePool` that stands alone is made from. */
export interface NodePoolProps extends NodePoolOptions {
  /** The cluster to join, such as `cluster.nodes.contract`. */
  readonly contract: JoinContract;
  /** The VPC that the instances run in. */
  readonly network: INetwork;
  /** The group that all the cluster's nodes in the network share. */
  readonly securityGroup: Pick<SecurityGroup, "securityGroupId"> & Partial<Pick<SecurityGroup, "rules">>;
  /** The value of the pool's label and tag. @default - the construct's id */
  readonly poolName?: string;
}

/** EC2 instances that join a cluster: one launch template, and the Auto Scaling groups that launch from it. */
export class NodePool extends Construct {
  /** The value of its label and tag. */
  public readonly poolName: string;
  /** Whether the autoscaler may move it. */
  public readonly scales: boolean;
  /** The launch template. */
  public readonly template: {
    /** The resource, for what the options lack. */
    readonly resource: LaunchTemplate;
  };
  /** The instances' role, for further grants. */
  public readonly role: IRole;
  /** Its Auto Scaling groups: one, or one for each size of instance if it scales. */
  public readonly groups: readonly AutoscalingGroup[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: NodePoolProps,
  ) {
    super(scope, id);
    checkArguments(this, "NodePool", props);
    const { contract, network, securityGroup, poolName = id } = props;
    const { architecture, scales, groups } = planPool(this, props);
    checkNodeOptions(this, props, contract.kubernetesVersion);
    const { subnetIds, securityGroups, interfaces } = placePool(this, props);
    this.poolName = LABEL_VALUE.test(poolName) ? poolName : uniqueName(this, NAME_LIMITS.kubernetes);
    this.scales = scales;
    for (const { minSize } of groups) contract.demand?.add({ count: minSize, taints: props.taints, surges: true });

    const labels = { ...props.labels, [POOL_TAG]: this.poolName };
    const kubeletFlags = { ...(contract.cloudController && { "cloud-provider": "external" }), ...props.kubeletFlags };
    const options = withResolver(this, { ...props, labels, kubeletFlags });
    const settings = {
      ...nodeSettings(contract, options, [architecture]),
      secret: { arn: contract.secret.secretArn, region: contract.secret.region },
    };
    const template = new NodeTemplate(this, "nodes", {
      image: props.image,
      diskGiB: props.diskGiB,
      role: props.role,
      network,
      clusterName: contract.clusterName,
      architecture,
      securityGroups,
      launchTemplate: { ...interfaces, ...props.launchTemplate },
      tags: Token.isUnresolved(props.tags) ? props.tags : { ...props.tags, [POOL_TAG]: this.poolName },
      userData: new UserData(this, "user-data", settings, options.cloudConfig),
    });
    this.template = template;
    this.role = template.role;
    contract.secret.grantRead(this.role);
    grantImageImport(this, this.role, contract);

    const tags = this.groupTags(labels);
    this.groups = groups.map((plan) => this.addGroup(plan, subnetIds, tags));
    const ready = [...contract.ready, ...network.ready, ...(securityGroup.rules ?? []), this.role.policy];
    for (const group of this.groups) dependOn(group, ready);
  }

  private addGroup(plan: GroupPlan, subnetIds: string[], tags: Record<string, string>): AutoscalingGroup {
    const { key, instanceTypes, minSize, maxSize } = plan;
    const { network, spot = false } = this.props;
    const template = this.template.resource;
    const name = `${uniqueName(this, NAME_LIMITS.kubernetes)}${key.replace(/^group/, "")}`;
    const place = { region: network.region, name };
    const group = new AutoscalingGroup(this, key, {
      ...place,
      minSize,
      maxSize,
      desiredCapacity: desiredCapacity(this, plan, place),
      vpcZoneIdentifier: subnetIds,
      mixedInstancesPolicy: {
        launchTemplate: {
          // With `$Latest` Terraform would see no change, and start no refresh.
          launchTemplateSpecification: { launchTemplateId: template.id, version: expr`${template.latestVersion}` },
          override: instanceTypes.map((instanceType) => ({ instanceType })),
        },
        instancesDistribution: {
          onDemandPercentageAboveBaseCapacity: spot ? 0 : 100,
          spotAllocationStrategy: "price-capacity-optimized",
        },
      },
      capacityRebalance: spot,
      // It would end nodes that the autoscaler chose to keep.
      suspendedProcesses: ["AZRebalance"],
      instanceRefresh: { strategy: "Rolling", preferences: REFRESH },
      // As resources of their own the hooks would be destroyed first, and a removed pool's nodes would not be drained.
      initialLifecycleHook: [
        // An instance counts only once it is a node, so a template that cannot join replaces no node that works.
        {
          name: JOIN_HOOK,
          lifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING",
          heartbeatTimeout: JOIN_HOOK_SECONDS,
          defaultResult: "ABANDON",
        },
        {
          name: DRAIN_HOOK,
          lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
          heartbeatTimeout: 300,
          defaultResult: "CONTINUE",
        },
      ],
      timeouts: { delete: "40m" },
      // Instances get theirs from the template.
      tag: Object.entries(tags).map(([tag, value]) => ({
        key: text(tag),
        value: text(value),
        propagateAtLaunch: false,
      })),
      ...this.props.autoScalingGroup,
    });
    // The provider gives a group no default tags, and an aspect finds no `tags` on it.
    const own = ["Name", ...Object.keys(tags)];
    group.addOverride("dynamic.tag", {
      for_each: expr`{ for key, value in ${inheritedTags(template)} : key => value if !contains(${own}, key) }`,
      content: { key: expr`tag.key`, value: expr`tag.value`, propagate_at_launch: false },
    });
    return group;
  }

  /** A group at size 0 has no node to look at, so its tags tell the autoscaler what one would be like. */
  private groupTags(labels: Readonly<Record<string, string>>): Record<string, string> {
    const { contract, taints = [], diskGiB = DEFAULT_DISK_GIB } = this.props;
    const node = `${AUTOSCALER_TAG_PREFIX}/node-template`;
    const tags: Record<string, string> = {
      ...this.props.tags,
      ...clusterTags(contract.clusterName),
      [POOL_TAG]: this.poolName,
      ...(this.scales && {
        ...discoveryTags(contract.clusterName),
        ...Object.fromEntries(Object.entries(labels).map(([key, value]) => [`${node}/label/${key}`, value])),
        ...Object.fromEntries(
          taints.map(({ key, value = "", effect }) => [`${node}/taint/${key}`, `${value}:${effect}`]),
        ),
        // What the file system and the kubelet's eviction threshold leave of the disk.
        [`${node}/resources/ephemeral-storage`]: `${expr`floor(${diskGiB} * 0.8)`}Gi`,
      }),
    };
    const keys = Object.keys(tags);
    refuse(this, [
      keys.length > TAG_LIMITS.count &&
        `its tags, labels and taints make ${keys.length} tags on a group, and AWS takes ${TAG_LIMITS.count}. Remove some.`,
      ...keys.map(
        (key) =>
          key.length > TAG_LIMITS.key &&
          `the group would have the tag "${key}", and AWS takes keys of ${TAG_LIMITS.key} characters. Shorten it.`,
      ),
    ]);
    return tags;
  }
}
