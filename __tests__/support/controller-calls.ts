/**
 * The calls that the AWS controllers make, read from their source at the versions in `READ_AT`. The boot tests also
 * judge the calls that the real cloud controller makes; the others cannot run. When a pinned version changes, read its source again and change both.
 */
import { type Call, requestTags, resourceTags } from "./iam";

export const READ_AT = {
  cloudController: ["v1.33.4", "v1.34.3", "v1.35.2", "v1.36.1", "v1.37.0"],
  // The last was read shortly before its release.
  autoscaler: ["v1.33.3", "v1.34.2", "v1.35.1", "v1.36.1", "v1.37.0"],
  ebsDriver: ["v1.51.2"],
  csiProvisioner: ["v5.3.0"],
  csiAttacher: ["v4.10.0"],
  csiResizer: ["v1.14.0"],
  csiRegistrar: ["v2.15.0"],
};

const READ = "get,list,watch";
const election = (...leases: string[]) => [
  "create leases.coordination.k8s.io kube-system",
  ...leases.map((lease) => `get,update leases.coordination.k8s.io kube-system ${lease}`),
];

/** By service account: verbs, resource, and a namespace and a name where the call is for just one. */
export const API_CALLS = {
  // k8s.io/cloud-provider: controllers/{node,nodelifecycle,service}, node/helpers, service/helpers, options
  "cloud-controller": [
    `${READ},update,patch,delete nodes`,
    "patch nodes/status",
    "list,watch services",
    "patch services/status",
    "create,patch events",
    "create tokenreviews.authentication.k8s.io",
    "create subjectaccessreviews.authorization.k8s.io",
    ...election("cloud-controller-manager"),
  ],
  // Each sidecar's cmd/ and pkg/controller, and the provisioner's sig-storage-lib-external-provisioner
  "ebs-csi": [
    `${READ},create,patch,delete persistentvolumes`,
    `${READ},update persistentvolumeclaims`,
    "patch persistentvolumeclaims/status",
    `${READ} nodes`,
    `${READ} storageclasses.storage.k8s.io`,
    `${READ} csinodes.storage.k8s.io`,
    `${READ},patch volumeattachments.storage.k8s.io`,
    "patch volumeattachments.storage.k8s.io/status",
    "create,patch events",
    ...election("ebs-csi-aws-com", "external-attacher-leader-ebs-csi-aws-com", "external-resizer-ebs-csi-aws-com"),
  ],
  // The driver's cmd/hooks/prestop.go and pkg/driver/node.go
  "ebs-csi-node": [`${READ} nodes`, "list,watch volumeattachments.storage.k8s.io"],
  // utils/kubernetes/listers.go, utils/taints, core/scaledown/actuation, clusterstate/utils, and the scheduler's plugins
  autoscaler: [
    `${READ},update nodes`,
    `${READ} pods`,
    "create pods/eviction",
    "create,patch events",
    ...[
      "namespaces services replicationcontrollers persistentvolumes persistentvolumeclaims",
      "daemonsets.apps replicasets.apps statefulsets.apps jobs.batch poddisruptionbudgets.policy",
      "storageclasses.storage.k8s.io csinodes.storage.k8s.io csidrivers.storage.k8s.io",
      "csistoragecapacities.storage.k8s.io volumeattachments.storage.k8s.io",
      "deviceclasses.resource.k8s.io resourceclaims.resource.k8s.io resourceslices.resource.k8s.io",
    ].flatMap((line) => line.split(" ").map((resource) => `list,watch ${resource}`)),
    "create,list,watch configmaps kube-system",
    "get,update,delete configmaps kube-system cluster-autoscaler-status",
    ...election("cluster-autoscaler"),
  ],
};

/** Each line of `API_CALLS` as the attributes of access reviews. */
export function accessReviews(line: string) {
  const [verbs, path, namespace, name] = line.split(" ");
  const [, resource, group, subresource] = /^(\w+)\.?([^/]*)\/?(.*)$/.exec(path)!;
  return verbs.split(",").map((verb) => ({ verb, group, resource, subresource, namespace, name }));
}

/** A cluster's place in AWS, and the tags that its Terraform resources really have. */
export interface Owner {
  clusterName: string;
  account: string;
  region: string;
  tags: Record<"securityGroup" | "instance" | "group", Record<string, string>>;
}

/** By controller: the calls that read, and those that make or change something of this cluster's. */
export function awsCalls({ clusterName, account, region, tags }: Owner) {
  const calls = (service: string, actions: string, resource: string, context = {}): Call[] =>
    actions.split(/\s+/).map((action) => ({
      action: `${service}:${action}`,
      resource: resource === "*" ? "*" : `arn:aws:${service}:${region}:${account}:${resource}`,
      context: { "aws:RequestedRegion": region, ...context },
      // The simulator knows only Classic's action of this name.
      unchecked: action === "AddTags",
    }));
  const ec2 = calls.bind(null, "ec2");
  const elb = calls.bind(null, "elasticloadbalancing");
  const scaling = calls.bind(null, "autoscaling");

  const owned = { [`kubernetes.io/cluster/${clusterName}`]: "owned" };
  const balancer = { ...owned, "kubernetes.io/service-name": "shop/web" };
  const volume = { ...owned, "ebs.csi.aws.com/cluster": "true", CSIVolumeName: "pvc-1" };
  const making = (service: string, action: string, it: Record<string, string>) => ({
    ...requestTags(it),
    [`${service}:CreateAction`]: action,
  });
  const [classic, network, targets, listener] = [
    "loadbalancer/a1",
    "loadbalancer/net/a1/1",
    "targetgroup/k8s-1/1",
    "listener/net/a1/1/2",
  ];

  return {
    // pkg/providers/v1: aws.go, aws_loadbalancer.go, topology.go and zones.go, without routes and the tagging controller
    "cloud-controller": {
      reads: [
        ...ec2("DescribeAvailabilityZones DescribeInstances DescribeInstanceTopology DescribeRouteTables", "*"),
        ...ec2("DescribeSecurityGroups DescribeSubnets", "*"),
        ...elb("DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeLoadBalancerPolicies", "*"),
        ...elb("DescribeListeners DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth", "*"),
        ...ec2("CreateSecurityGroup", "vpc/vpc-1"),
      ],
      writes: [
        ...ec2("CreateSecurityGroup", "security-group/*", requestTags(owned)),
        ...ec2("AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress", "security-group/sg-1", {
          ...resourceTags(tags.securityGroup),
        }),
        ...ec2("AuthorizeSecurityGroupIngress DeleteSecurityGroup", "security-group/sg-2", resourceTags(owned)),
        ...elb("CreateLoadBalancer", classic, requestTags(balancer)),
        ...elb("CreateLoadBalancer", network, requestTags(balancer)),
        ...elb("CreateTargetGroup", targets, requestTags(balancer)),
        ...elb(
          `AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets DetachLoadBalancerFromSubnets
           ConfigureHealthCheck CreateLoadBalancerListeners DeleteLoadBalancerListeners CreateLoadBalancerPolicy
           RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer ModifyLoadBalancerAttributes
           SetLoadBalancerPoliciesForBackendServer SetLoadBalancerPoliciesOfListener DeleteLoadBalancer`,
          classic,
          resourceTags(balancer),
        ),
        ...elb("CreateListener ModifyLoadBalancerAttributes DeleteLoadBalancer", network, resourceTags(balancer)),
        ...elb("ModifyListener DeleteListener", listener, resourceTags(balancer)),
        ...elb("RegisterTargets DeregisterTargets DeleteTargetGroup", targets, resourceTags(balancer)),
        ...elb("ModifyTargetGroup ModifyTargetGroupAttributes", targets, resourceTags(balancer)),
      ],
      tagging: [
        ...ec2("CreateTags", "security-group/*", making("ec2", "CreateSecurityGroup", owned)),
        ...elb("AddTags", classic, making("elasticloadbalancing", "CreateLoadBalancer", balancer)),
        ...elb("AddTags", network, making("elasticloadbalancing", "CreateLoadBalancer", balancer)),
        ...elb("AddTags", targets, making("elasticloadbalancing", "CreateTargetGroup", balancer)),
        ...elb("AddTags", listener, making("elasticloadbalancing", "CreateListener", balancer)),
      ],
    },
    // pkg/cloud/cloud.go, without snapshots and VolumeAttributesClass, whose sidecar and feature gate are off
    "ebs-csi": {
      reads: [
        ...ec2("DescribeAvailabilityZones DescribeInstances", "*"),
        ...ec2("DescribeVolumes DescribeVolumesModifications DescribeVolumeStatus", "*"),
      ],
      writes: [
        ...ec2("CreateVolume", "volume/*", requestTags(volume)),
        ...ec2("CopyVolumes", "volume/vol-1", { ...resourceTags(volume), ...requestTags(volume) }),
        ...ec2("AttachVolume DetachVolume ModifyVolume DeleteVolume", "volume/vol-1", resourceTags(volume)),
        ...ec2("AttachVolume DetachVolume", "instance/i-1", resourceTags(tags.instance)),
      ],
      tagging: [
        ...ec2("CreateTags", "volume/*", making("ec2", "CreateVolume", volume)),
        ...ec2("CreateTags", "volume/*", making("ec2", "CopyVolumes", volume)),
      ],
    },
    // cloudprovider/aws: aws_wrapper.go and aws_util.go, without launch configurations and EKS's node groups
    autoscaler: {
      reads: [
        ...ec2("DescribeInstanceTypes DescribeLaunchTemplateVersions", "*"),
        ...ec2("DescribeImages GetInstanceTypesFromInstanceRequirements", "*"),
        ...scaling("DescribeAutoScalingGroups DescribeScalingActivities", "*"),
      ],
      writes: scaling(
        "SetDesiredCapacity TerminateInstanceInAutoScalingGroup",
        "autoScalingGroup:1:autoScalingGroupName/a",
        resourceTags(tags.group),
      ),
      tagging: [] as Call[],
    },
  };
}
