import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import {
  LaunchTemplate,
  type LaunchTemplateBlockDeviceMappings as Disk,
  type LaunchTemplateConfig,
  type LaunchTemplateTagSpecifications,
  launchTemplateBlockDeviceMappingsToTerraform,
} from "@cdktf/provider-aws/lib/launch-template";
import { Construct } from "constructs";
import type { Architecture } from "../contracts/checksums";
import { CLUSTER_TAG, clusterTags } from "../contracts/tags";
import { integerProblem, refuse, requireLiterals } from "../core/errors";
import { type LaunchTags, tagLaunches } from "../core/launch-tags";
import { NAME_LIMITS, iamName, uniqueName } from "../core/names";
import { AwsEnvironment } from "../core/stack";
import { checkTags } from "../core/tags";
import { expr, textMap } from "../core/terraform";
import { otherStackProblem } from "../identity/other-stack";
import { type IRole, Role, trustService } from "../identity/role";
import type { ISecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import { NodeImage } from "./node-image";
import type { UserData } from "./user-data";

export const DEFAULT_DISK_GIB = 50;

/** What EC2 instances are launched with. */
export interface NodeTemplateOptions {
  /**
   * The machine image.
   * @default NodeImage.ubuntu()
   */
  readonly image?: NodeImage;
  /**
   * The size of the root disk, which is gp3 and encrypted with the account's default key.
   * @default 50
   */
  readonly diskGiB?: number;
  /**
   * The instances' role. It is granted what a node needs.
   * @default - a role of their own
   */
  readonly role?: IRole;
  /**
   * Tags for the instances, their disks and their interfaces.
   * @default - none
   */
  readonly tags?: Readonly<Record<string, string>>;
  /**
   * Arguments of the launch template. Each replaces ours whole, but for `blockDeviceMappings`: the root disk stays
   * unless it is listed, and each disk is encrypted unless it says otherwise.
   * @default - none
   */
  readonly launchTemplate?: Omit<LaunchTemplateConfig, "name" | "userData" | "region" | "lifecycle">;
}

export interface NodeTemplateProps extends NodeTemplateOptions {
  readonly clusterName: string;
  readonly network: INetwork;
  readonly securityGroups: readonly ISecurityGroup[];
  readonly architecture: Architecture;
  /** @default - whoever launches an instance gives it */
  readonly userData?: Pick<UserData, "base64"> & Partial<Pick<UserData, "fits">>;
}

/** A launch template for a cluster's nodes, and their role. */
export class NodeTemplate extends Construct {
  public readonly resource: LaunchTemplate;
  public readonly role: IRole;

  constructor(scope: Construct, id: string, props: NodeTemplateProps) {
    super(scope, id);
    const { clusterName, image = NodeImage.ubuntu(), diskGiB = DEFAULT_DISK_GIB, userData } = props;
    const { region } = props.network;
    const disks = props.launchTemplate?.blockDeviceMappings as Disk[] | undefined;
    const specifications = (props.launchTemplate?.tagSpecifications ?? []) as LaunchTemplateTagSpecifications[];
    requireLiterals(this, {
      "launchTemplate.blockDeviceMappings": disks,
      "launchTemplate.tagSpecifications": specifications,
      "launchTemplate.tags": props.launchTemplate?.tags,
    });
    refuse(this, [otherStackProblem(this, props.role), integerProblem("diskGiB", diskGiB, 8, 16_384)]);
    checkTags(this, props.tags);

    this.role = props.role ?? new Role(this, "role", { region, trust: [trustService(this, "ec2")] });
    this.grantNodeAccess(region);
    const profile = new IamInstanceProfile(this, "profile", { ...iamName(this, region), role: this.role.roleName });

    const { id: imageId, rootDevice } = image.lookUp(this, region, props.architecture);
    const tags = textMap({
      Name: uniqueName(scope, NAME_LIMITS.kubernetes),
      ...props.tags,
      [CLUSTER_TAG]: clusterName,
    });
    const root: Disk = {
      deviceName: rootDevice,
      ebs: { volumeType: "gp3", volumeSize: diskGiB, encrypted: "true", deleteOnTermination: "true" },
    };
    this.resource = new LaunchTemplate(this, "template", {
      region,
      // One that an interrupted deploy left outside the state would block a fixed name.
      namePrefix: `${uniqueName(this, NAME_LIMITS.role)}-`,
      imageId,
      updateDefaultVersion: true,
      userData: userData?.base64,
      iamInstanceProfile: { arn: profile.arn },
      vpcSecurityGroupIds: props.securityGroups.map((group) => group.securityGroupId),
      // One hop keeps the node's role from every pod that is not on the host's network.
      metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
      privateDnsNameOptions: { hostnameType: "resource-name", enableResourceNameDnsARecord: true },
      ...props.launchTemplate,
      tags: { ...tags, ...props.launchTemplate?.tags },
      tagSpecifications: undefined,
      blockDeviceMappings: disks?.map(encrypted) ?? [root],
      lifecycle: userData?.fits && { precondition: [userData.fits] },
    });
    const asked: LaunchTags = Object.fromEntries(specifications.map((it) => [it.resourceType, it.tags ?? {}]));
    // Only instances get Kubernetes' tag, which on a volume means that a controller made it.
    tagLaunches(this.resource, { ...asked, instance: { ...asked.instance, ...clusterTags(clusterName) } });
    if (!disks) return;
    // Only the plan knows what an image calls its root.
    this.resource.addOverride("dynamic.block_device_mappings", {
      for_each: expr`contains(${disks.map(({ deviceName }) => deviceName)}, ${rootDevice}) ? [] : ["root"]`,
      content: launchTemplateBlockDeviceMappingsToTerraform(root),
    });
  }

  /** Session Manager and image pulls. AWS's managed policy for the first would also read every SSM parameter. */
  private grantNodeAccess(region: string): void {
    const aws = AwsEnvironment.of(this);
    this.role.addToPolicy({
      actions: ["ssm:UpdateInstanceInformation"],
      resources: [aws.arn("ec2", "instance/*", { region })],
    });
    this.role.addToPolicy({
      // AWS offers no way to scope these.
      actions: [
        "ssmmessages:CreateControlChannel",
        "ssmmessages:CreateDataChannel",
        "ssmmessages:OpenControlChannel",
        "ssmmessages:OpenDataChannel",
        "ecr:GetAuthorizationToken",
      ],
      resources: ["*"],
    });
    this.role.addToPolicy({
      actions: ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"],
      // Another account's repository must allow it too.
      resources: [aws.arn("ecr", "repository/*", { region: "*", account: "*" })],
    });
  }
}

function encrypted(disk: Disk): Disk {
  const isEbs = disk.virtualName === undefined && disk.noDevice === undefined;
  return isEbs ? { ...disk, ebs: { ...disk.ebs, encrypted: disk.ebs?.encrypted ?? "true" } } : disk;
}
