/**
 * Passes the cluster's tags on to the volumes and load balancers that controllers make, since those are billed too.
 * They are read from a security group in the same account, which has the provider's default tags and those of aspects.
 */
import {
  CreateTagsCommand,
  DescribeSecurityGroupsCommand,
  EC2Client,
  type Filter,
  type Volume,
  paginateDescribeVolumes,
} from "@aws-sdk/client-ec2";
import type { ChoreSettings } from "../../../lib/contracts/keeper-settings";
import { RESERVED_TAG_PREFIXES } from "../../../lib/contracts/tags";
import { type Tag, type Tagged, allPages, awsConfig, tagOf } from "../../shared/aws";
import { ExcusedError, forEvery, inTurn, messageOf } from "../../shared/failures";
import type { LiveObject } from "../../shared/kube-api";
import { orIfClosed } from "../../shared/node-account";
import { nodesGroupFilters } from "../../shared/nodes";
import { classicLoadBalancers, loadBalancers } from "../../shared/teardown/load-balancers";
import { clusterVolumes } from "../../shared/teardown/volumes";
import type { Chore } from "../chore";

type Claim = LiveObject & { readonly spec: { readonly volumeName?: string } };
type Service = LiveObject & { readonly status?: object };

export const tags: Chore<ChoreSettings["tags"]> = ({ hostRegion, hostGroupId }, { api, host, aws, clusterName }) => {
  const [nodesEc2, hostEc2] = [aws(EC2Client), new EC2Client(awsConfig(hostRegion))];
  let tagged: string | undefined;

  async function inNodesAccount(): Promise<void> {
    const wanted = await tagsOfGroup(nodesEc2, nodesGroupFilters(clusterName));
    if (wanted.length === 0) return;
    await inTurn(
      async () => tagVolumes(nodesEc2, await clusterVolumes(nodesEc2, clusterName), wanted),
      () => tagBalancers(wanted),
    );
  }

  /** Finding them means listing all of the account's, so it is done only after a change. */
  async function tagBalancers(wanted: readonly Tag[]): Promise<void> {
    const services = await api.list<Service>("/api/v1/services", { fieldSelector: "spec.type=LoadBalancer" });
    const current = JSON.stringify([wanted, services.map(({ metadata, status }) => [metadata.uid, status])]);
    if (services.length === 0 || current === tagged) return;
    const all = [...(await classicLoadBalancers(aws, clusterName)), ...(await loadBalancers(aws, clusterName))];
    await forEvery(all, (balancer) => complete(balancer, wanted, balancer.addTags));
    tagged = current;
  }

  async function onHost(): Promise<void> {
    const wanted = await tagsOfGroup(hostEc2, [{ Name: "group-id", Values: [hostGroupId] }]);
    if (wanted.length === 0) return;
    const claims = await host.list<Claim>(`/api/v1/namespaces/${clusterName}/persistentvolumeclaims`);
    const Values = claims.flatMap(({ spec }) => spec.volumeName ?? []);
    if (Values.length === 0) return;
    const Filters = [{ Name: "tag:kubernetes.io/created-for/pv/name", Values }];
    const volumes = await allPages(paginateDescribeVolumes({ client: hostEc2 }, { Filters }), (it) => it.Volumes);
    await tagVolumes(hostEc2, volumes, wanted);
  }

  return async () => {
    // A tenant can fill a resource's 50 tags, and a team's role may be from before this chore.
    await inTurn(() => inNodesAccount().catch(orIfClosed(undefined)), onHost).catch((error: unknown) => {
      throw new ExcusedError(messageOf(error));
    });
    return 30;
  };
};

/** Without those that name the group itself, or say whose it is. */
async function tagsOfGroup(ec2: EC2Client, Filters: Filter[]): Promise<Tag[]> {
  const { SecurityGroups = [] } = await ec2.send(new DescribeSecurityGroupsCommand({ Filters }));
  return (SecurityGroups[0]?.Tags ?? [])
    .map(({ Key = "", Value = "" }) => ({ Key, Value }))
    .filter(({ Key }) => Key !== "Name" && !RESERVED_TAG_PREFIXES.some((prefix) => Key.startsWith(prefix)));
}

function tagVolumes(ec2: EC2Client, volumes: readonly Volume[], wanted: readonly Tag[]): Promise<void> {
  return forEvery(volumes, (volume) =>
    complete(volume, wanted, (Tags) => ec2.send(new CreateTagsCommand({ Resources: [volume.VolumeId ?? ""], Tags }))),
  );
}

async function complete(it: Tagged, wanted: readonly Tag[], add: (tags: Tag[]) => Promise<unknown>): Promise<void> {
  const lacking = wanted.filter(({ Key, Value }) => tagOf(it, Key) !== Value);
  if (lacking.length > 0) await add(lacking);
}
