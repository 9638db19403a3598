import * as ec2 from "@aws-sdk/client-ec2";
import { GetInstanceProfileCommand, IAMClient } from "@aws-sdk/client-iam";
import type { Cloud } from "./cloud";
import type { RunningInstance } from "./inventory";
import type { InstanceRole } from "./metadata";
import { roleCredentials } from "./role-credentials";

/** What an instance was launched with. */
export interface Launch {
  readonly userData: Buffer;
  readonly groupIds: readonly string[];
  readonly hasPublicAddress: boolean;
  readonly role?: InstanceRole;
}

/** The emulator copies only part of a launch template to an instance, so the rest is read from the template. */
export async function describeLaunch(cloud: Cloud, instance: RunningInstance): Promise<Launch> {
  const { InstanceId = "", Tags = [], scope } = instance;
  const client = cloud.client(ec2.EC2Client, scope);
  const tag = (key: string): string | undefined => Tags.find(({ Key }) => Key === key)?.Value;
  const [LaunchTemplateId, version = "$Default"] = [
    tag("aws:ec2launchtemplate:id"),
    tag("aws:ec2launchtemplate:version"),
  ];
  const request = new ec2.DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [version] });
  const template = LaunchTemplateId ? (await client.send(request)).LaunchTemplateVersions?.[0]?.LaunchTemplateData : {};
  const primary = template?.NetworkInterfaces?.find(({ DeviceIndex }) => !DeviceIndex);
  const { UserData } = await client.send(
    new ec2.DescribeInstanceAttributeCommand({ InstanceId, Attribute: "userData" }),
  );
  const profile = instance.IamInstanceProfile?.Arn ?? template?.IamInstanceProfile?.Arn;
  const profileName = profile?.split("/").pop() ?? template?.IamInstanceProfile?.Name;
  const groups = [
    primary?.Groups,
    template?.SecurityGroupIds,
    instance.SecurityGroups?.map(({ GroupId = "" }) => GroupId),
  ];
  return {
    userData: Buffer.from(UserData?.Value || template?.UserData || "", "base64"),
    groupIds: groups.find((ids) => ids?.length) ?? [],
    hasPublicAddress: primary?.AssociatePublicIpAddress ?? Boolean(instance.PublicIpAddress),
    role: profileName ? await roleOf(cloud, instance, profileName) : undefined,
  };
}

async function roleOf(
  cloud: Cloud,
  { InstanceId = "", scope }: RunningInstance,
  InstanceProfileName: string,
): Promise<InstanceRole | undefined> {
  const request = new GetInstanceProfileCommand({ InstanceProfileName });
  const { RoleName, Arn } = (await cloud.client(IAMClient, scope).send(request)).InstanceProfile?.Roles?.[0] ?? {};
  return RoleName && Arn ? { name: RoleName, credentials: () => roleCredentials(cloud, Arn, InstanceId) } : undefined;
}
