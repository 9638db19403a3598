/** Elastic Load Balancing cannot filter by tag, so these list everything and then ask for the tags. */
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as v2 from "@aws-sdk/client-elastic-load-balancing-v2";
import { ownerTag } from "../../../lib/contracts/tags";
import { type Tag, type Tagged, allPages, tagOf } from "../aws";
import type { AwsClients } from "../node-account";
import type { Leftover } from "./leftover";

const TAG_BATCH = 20;

export interface Owned extends Leftover, Tagged {
  addTags(tags: Tag[]): Promise<unknown>;
}

interface Family {
  readonly kind: string;
  readonly ids: readonly (string | undefined)[];
  tags(ids: string[]): Promise<(Tagged & { id?: string })[]>;
  addTags(id: string, tags: Tag[]): Promise<unknown>;
  remove(id: string): Promise<unknown>;
}

export async function classicLoadBalancers(aws: AwsClients, clusterName: string): Promise<Owned[]> {
  const client = aws(classic.ElasticLoadBalancingClient);
  const all = await allPages(
    classic.paginateDescribeLoadBalancers({ client }, {}),
    (it) => it.LoadBalancerDescriptions,
  );
  return owned(clusterName, {
    kind: "load balancer",
    ids: all.map((it) => it.LoadBalancerName),
    tags: async (LoadBalancerNames) => {
      const { TagDescriptions = [] } = await client.send(new classic.DescribeTagsCommand({ LoadBalancerNames }));
      return TagDescriptions.map(({ LoadBalancerName, Tags }) => ({ id: LoadBalancerName, Tags }));
    },
    addTags: (name, Tags) => client.send(new classic.AddTagsCommand({ LoadBalancerNames: [name], Tags })),
    remove: (LoadBalancerName) => client.send(new classic.DeleteLoadBalancerCommand({ LoadBalancerName })),
  });
}

export async function loadBalancers(aws: AwsClients, clusterName: string): Promise<Owned[]> {
  const client = aws(v2.ElasticLoadBalancingV2Client);
  const all = await allPages(v2.paginateDescribeLoadBalancers({ client }, {}), (it) => it.LoadBalancers);
  return owned(clusterName, {
    kind: "load balancer",
    ids: all.map((it) => it.LoadBalancerArn),
    tags: (arns) => tagsByArn(client, arns),
    addTags: addTagsByArn(client),
    remove: (LoadBalancerArn) => client.send(new v2.DeleteLoadBalancerCommand({ LoadBalancerArn })),
  });
}

export async function targetGroups(aws: AwsClients, clusterName: string): Promise<Owned[]> {
  const client = aws(v2.ElasticLoadBalancingV2Client);
  const all = await allPages(v2.paginateDescribeTargetGroups({ client }, {}), (it) => it.TargetGroups);
  return owned(clusterName, {
    kind: "target group",
    ids: all.map((it) => it.TargetGroupArn),
    tags: (arns) => tagsByArn(client, arns),
    addTags: addTagsByArn(client),
    remove: (TargetGroupArn) => client.send(new v2.DeleteTargetGroupCommand({ TargetGroupArn })),
  });
}

async function tagsByArn(client: v2.ElasticLoadBalancingV2Client, ResourceArns: string[]): ReturnType<Family["tags"]> {
  const { TagDescriptions = [] } = await client.send(new v2.DescribeTagsCommand({ ResourceArns }));
  return TagDescriptions.map(({ ResourceArn, Tags }) => ({ id: ResourceArn, Tags }));
}

function addTagsByArn(client: v2.ElasticLoadBalancingV2Client): Family["addTags"] {
  return (arn, Tags) => client.send(new v2.AddTagsCommand({ ResourceArns: [arn], Tags }));
}

async function owned(clusterName: string, { kind, ids, tags, addTags, remove }: Family): Promise<Owned[]> {
  const leftovers: Owned[] = [];
  const pending = ids.filter((id) => id !== undefined);
  while (pending.length > 0) {
    for (const { id = "", ...resource } of await tags(pending.splice(0, TAG_BATCH))) {
      const madeFor = tagOf(resource, "kubernetes.io/service-name");
      if (madeFor && tagOf(resource, ownerTag(clusterName)) === "owned") {
        leftovers.push({
          kind,
          id,
          madeFor,
          ...resource,
          addTags: (more) => addTags(id, more),
          remove: () => remove(id),
        });
      }
    }
  }
  return leftovers;
}
