/** What a cluster's controllers made in AWS, found by tags. Terraform's own resources are never among it. */
import {
  DeleteNetworkInterfaceCommand,
  DeleteSecurityGroupCommand,
  DeleteVolumeCommand,
  DetachVolumeCommand,
  EC2Client,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroup,
  type Volume,
  paginateDescribeNetworkInterfaces,
  paginateDescribeSecurityGroups,
} from "@aws-sdk/client-ec2";
import { CLUSTER_TAG, VOLUME_TAGS, interfaceTags, ownerTag } from "../../../lib/contracts/tags";
import { allPages, tagFilter, tagOf } from "../aws";
import type { AwsClients } from "../node-account";
import type { Leftover } from "./leftover";
import { classicLoadBalancers, loadBalancers, targetGroups } from "./load-balancers";
import { clusterVolumes } from "./volumes";

export const INTERFACE = "network interface";

/** In the order in which they can be deleted. */
export async function findLeftovers(aws: AwsClients, clusterName: string): Promise<Leftover[]> {
  const finders = [classicLoadBalancers, loadBalancers, targetGroups, volumes, interfaces, securityGroups];
  return (await Promise.all(finders.map((find) => find(aws, clusterName)))).flat();
}

async function volumes(aws: AwsClients, clusterName: string): Promise<Leftover[]> {
  const ec2 = aws(EC2Client);
  return (await clusterVolumes(ec2, clusterName)).map((volume) => {
    const { VolumeId = "", Attachments = [] } = volume;
    const attached = [...Attachments];
    return {
      kind: "volume",
      id: VolumeId,
      madeFor: tagOf(volume, VOLUME_TAGS.claim) ?? tagOf(volume, "kubernetes.io/created-for/pvc/name"),
      keptBecause: reasonToKeep(volume),
      remove: async () => {
        for (const { InstanceId } of attached.splice(0)) {
          // If it has come off by itself meanwhile, so much the better. If not, deleting it says so.
          await ec2.send(new DetachVolumeCommand({ VolumeId, InstanceId, Force: true })).catch(() => undefined);
        }
        await ec2.send(new DeleteVolumeCommand({ VolumeId }));
      },
    };
  });
}

function reasonToKeep(volume: Volume): string | undefined {
  const policy = tagOf(volume, VOLUME_TAGS.reclaim);
  return policy === "Delete" ? undefined : `its reclaim policy is ${policy ?? "not known"}`;
}

async function interfaces(aws: AwsClients, clusterName: string): Promise<Leftover[]> {
  const client = aws(EC2Client);
  const ids = new Set<string>();
  for (const [key, value] of interfaceTags(clusterName)) {
    const Filters = [tagFilter(key, value), { Name: "status", Values: ["available"] }];
    const found = await allPages(
      paginateDescribeNetworkInterfaces({ client }, { Filters }),
      (it) => it.NetworkInterfaces,
    );
    for (const { NetworkInterfaceId = "" } of found) ids.add(NetworkInterfaceId);
  }
  return [...ids].map((id) => ({
    kind: INTERFACE,
    id,
    remove: () => client.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId: id })),
  }));
}

async function securityGroups(aws: AwsClients, clusterName: string): Promise<Leftover[]> {
  const client = aws(EC2Client);
  const find = (filter: ReturnType<typeof tagFilter>): Promise<SecurityGroup[]> =>
    allPages(paginateDescribeSecurityGroups({ client }, { Filters: [filter] }), (page) => page.SecurityGroups);
  const owned = tagFilter(ownerTag(clusterName), "owned");

  /** The controller admitted the load balancer to the cluster's nodes, and a group that a rule names cannot go. */
  async function remove(id: string): Promise<void> {
    for (const { GroupId, IpPermissions: rules = [] } of await find(owned)) {
      const IpPermissions = rules
        .filter((rule) => rule.UserIdGroupPairs?.some((pair) => pair.GroupId === id))
        .map(({ IpProtocol, FromPort, ToPort }) => ({
          IpProtocol,
          FromPort,
          ToPort,
          UserIdGroupPairs: [{ GroupId: id }],
        }));
      if (IpPermissions.length > 0)
        await client.send(new RevokeSecurityGroupIngressCommand({ GroupId, IpPermissions }));
    }
    await client.send(new DeleteSecurityGroupCommand({ GroupId: id }));
  }

  // The nodes' own group is owned too, and named after its cluster. Only Terraform's resources have the second tag.
  const groups = (await find(owned)).filter((it) => it.GroupName?.startsWith("k8s-") && !tagOf(it, CLUSTER_TAG));
  return groups.map(({ GroupId: id = "" }) => ({ kind: "security group", id, remove: () => remove(id) }));
}
