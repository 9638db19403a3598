/**
 * What each controller may do in the nodes' account: the calls in its source, on what carries its cluster's tag.
 * They depend on no resource, so the platform's stack and a team's can attach them alike.
 */
import type { ControllerName } from "../contracts/handoff";
import { discoveryTags, ownerTag } from "../contracts/tags";
import type { Conditions, PolicyStatement } from "../identity/policy";

export interface AwsScope {
  readonly clusterName: string;
  readonly partition: string;
  readonly account: string;
  readonly region: string;
}

/** Each controller's statements, by the name of its Deployment and service accounts. */
export const PERMISSIONS = {
  "cloud-controller": cloudController,
  "ebs-csi": ebsCsi,
  autoscaler,
} as const satisfies Record<ControllerName, (place: AwsScope) => PolicyStatement[]>;

const LOAD_BALANCER_CREATES = ["CreateLoadBalancer", "CreateTargetGroup", "CreateListener"];
const CLASSIC_CHANGES = [
  "AddTags",
  "ApplySecurityGroupsToLoadBalancer",
  "AttachLoadBalancerToSubnets",
  "ConfigureHealthCheck",
  "CreateLoadBalancerListeners",
  "CreateLoadBalancerPolicy",
  "DeleteLoadBalancer",
  "DeleteLoadBalancerListeners",
  "DeregisterInstancesFromLoadBalancer",
  "DetachLoadBalancerFromSubnets",
  "ModifyLoadBalancerAttributes",
  "RegisterInstancesWithLoadBalancer",
  "SetLoadBalancerPoliciesForBackendServer",
  "SetLoadBalancerPoliciesOfListener",
];
const NETWORK_CHANGES = [
  "CreateListener",
  "DeleteListener",
  "DeleteTargetGroup",
  "DeregisterTargets",
  "ModifyListener",
  "ModifyTargetGroup",
  "ModifyTargetGroupAttributes",
  "RegisterTargets",
];

function cloudController(place: AwsScope): PolicyStatement[] {
  const ec2 = new ServiceStatements("ec2", place);
  const elb = new ServiceStatements("elasticloadbalancing", place);
  const owner = { [ownerTag(place.clusterName)]: "owned" };
  const balancers = ["loadbalancer/*", "targetgroup/*", "listener/*"];
  const elbService = "elasticloadbalancing.amazonaws.com";
  return [
    ec2.describe("AvailabilityZones", "Instances", "InstanceTopology", "RouteTables", "SecurityGroups", "Subnets"),
    // Elastic Load Balancing asks for these in the caller's name when it makes a balancer.
    ec2.describe("AccountAttributes", "Addresses", "InternetGateways", "Vpcs"),
    elb.describe("LoadBalancers", "LoadBalancerAttributes", "LoadBalancerPolicies", "Listeners"),
    elb.describe("TargetGroups", "TargetGroupAttributes", "TargetHealth"),

    ec2.allow(["CreateSecurityGroup"], ["security-group/*"], setting(owner)),
    // The same call also names the VPC, which clusters may share.
    ec2.allow(["CreateSecurityGroup"], ["vpc/*"]),
    ec2.tagOnCreate("CreateTags", ["CreateSecurityGroup"], ["security-group/*"]),
    ec2.allow(
      ["AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress", "DeleteSecurityGroup"],
      ["security-group/*"],
      tagged(owner),
    ),

    elb.allow(["CreateLoadBalancer", "CreateTargetGroup"], ["loadbalancer/*", "targetgroup/*"], setting(owner)),
    elb.tagOnCreate("AddTags", LOAD_BALANCER_CREATES, balancers),
    elb.allow([...CLASSIC_CHANGES, ...NETWORK_CHANGES], balancers, tagged(owner)),
    // An account's first balancer makes this role.
    {
      actions: ["iam:CreateServiceLinkedRole"],
      resources: [`arn:${place.partition}:iam::${place.account}:role/aws-service-role/${elbService}/*`],
      conditions: { StringEquals: { "iam:AWSServiceName": elbService } },
    },
  ];
}

function ebsCsi(place: AwsScope): PolicyStatement[] {
  const ec2 = new ServiceStatements("ec2", place);
  const tag = ownerTag(place.clusterName);
  const owner = { [tag]: "owned" };
  // The driver's own tag keeps nodes' root disks out of reach.
  const ownVolume = tagged({ ...owner, "ebs.csi.aws.com/cluster": "true" });
  return [
    ec2.describe("AvailabilityZones", "Instances", "Volumes", "VolumesModifications", "VolumeStatus"),
    ec2.allow(["CreateVolume", "CopyVolumes"], ["volume/*"], setting(owner)),
    // The statement above, meant for a clone, would also match the volume that it is copied from.
    {
      ...ec2.allow(["CopyVolumes"], ["volume/vol-*"], { StringNotEquals: { [`aws:ResourceTag/${tag}`]: "owned" } }),
      effect: "Deny",
    },
    ec2.tagOnCreate("CreateTags", ["CreateVolume", "CopyVolumes"], ["volume/*"]),
    ec2.allow(["AttachVolume", "DetachVolume", "ModifyVolume", "DeleteVolume"], ["volume/*"], ownVolume),
    ec2.allow(["AttachVolume", "DetachVolume"], ["instance/*"], tagged(owner)),
  ];
}

function autoscaler(place: AwsScope): PolicyStatement[] {
  const ec2 = new ServiceStatements("ec2", place);
  const scaling = new ServiceStatements("autoscaling", place);
  return [
    ec2.describe("InstanceTypes", "LaunchTemplateVersions"),
    // For a group that chooses its instance types by their attributes.
    { ...ec2.describe(), actions: ["ec2:DescribeImages", "ec2:GetInstanceTypesFromInstanceRequirements"] },
    scaling.describe("AutoScalingGroups", "ScalingActivities"),
    scaling.allow(
      ["SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup"],
      ["autoScalingGroup:*:autoScalingGroupName/*"],
      tagged(discoveryTags(place.clusterName)),
    ),
  ];
}

/** Writes statements for one service's resources in a place. */
class ServiceStatements {
  constructor(
    private readonly name: string,
    private readonly place: AwsScope,
  ) {}

  public allow(actions: string[], resources: string[], conditions?: Conditions): PolicyStatement {
    const { partition, region, account } = this.place;
    return {
      actions: actions.map((action) => `${this.name}:${action}`),
      resources: resources.map((resource) => `arn:${partition}:${this.name}:${region}:${account}:${resource}`),
      conditions,
    };
  }

  /** These calls take no resource, so the region is all that narrows them. */
  public describe(...things: string[]): PolicyStatement {
    return {
      actions: things.map((thing) => `${this.name}:Describe${thing}`),
      resources: ["*"],
      conditions: { StringEquals: { "aws:RequestedRegion": this.place.region } },
    };
  }

  /** Tagging at any other time would let a controller make another cluster's resource its own. */
  public tagOnCreate(action: string, creates: string[], resources: string[]): PolicyStatement {
    return this.allow([action], resources, { StringEquals: { [`${this.name}:CreateAction`]: creates } });
  }
}

function tagged(tags: Record<string, string>): Conditions {
  return tagConditions("aws:ResourceTag", tags);
}

function setting(tags: Record<string, string>): Conditions {
  return tagConditions("aws:RequestTag", tags);
}

function tagConditions(kind: string, tags: Record<string, string>): Conditions {
  return { StringEquals: Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${kind}/${key}`, value])) };
}
