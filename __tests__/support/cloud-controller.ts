/** The real cloud controller against the emulator, and IAM's verdict on the calls that it made. */
import { DescribeSecurityGroupsCommand, EC2Client } from "@aws-sdk/client-ec2";
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as network from "@aws-sdk/client-elastic-load-balancing-v2";
import { DEFAULT_ACCOUNT, DEFAULT_REGION } from "../../programs/sandbox/aws/accounts";
import type { RecordedCall } from "../../programs/sandbox/boot/aws/cloud";
import type { BootedSandbox } from "./boot";
import { type Call, requestTags, resourceTags } from "./iam";

type Tags = Record<string, string>;

const arn = (service: string, resource: string) =>
  `arn:aws:${service}:${DEFAULT_REGION}:${DEFAULT_ACCOUNT}:${resource}`;
const ELB = "elasticloadbalancing";
const toTags = (tags: { Key?: string; Value?: string }[] = []) =>
  Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));

/** Every security group, load balancer, target group and listener that there is now, by ARN, with its tags. */
export async function taggedResources(sandbox: BootedSandbox): Promise<Record<string, Tags>> {
  const [v1, v2] = [
    sandbox.client(classic.ElasticLoadBalancingClient),
    sandbox.client(network.ElasticLoadBalancingV2Client),
  ];
  const found: Record<string, Tags> = {};
  const { SecurityGroups = [] } = await sandbox.client(EC2Client).send(new DescribeSecurityGroupsCommand());
  for (const { GroupId, Tags } of SecurityGroups) found[arn("ec2", `security-group/${GroupId}`)] = toTags(Tags);

  const { LoadBalancerDescriptions = [] } = await v1.send(new classic.DescribeLoadBalancersCommand());
  for (const { LoadBalancerName = "" } of LoadBalancerDescriptions) {
    const { TagDescriptions } = await v1.send(
      new classic.DescribeTagsCommand({ LoadBalancerNames: [LoadBalancerName] }),
    );
    found[arn(ELB, `loadbalancer/${LoadBalancerName}`)] = toTags(TagDescriptions![0].Tags);
  }

  const { LoadBalancers = [] } = await v2.send(new network.DescribeLoadBalancersCommand());
  const { TargetGroups = [] } = await v2.send(new network.DescribeTargetGroupsCommand());
  const arns = TargetGroups.map(({ TargetGroupArn = "" }) => TargetGroupArn);
  for (const { LoadBalancerArn = "" } of LoadBalancers) {
    const { Listeners = [] } = await v2.send(new network.DescribeListenersCommand({ LoadBalancerArn }));
    arns.push(LoadBalancerArn, ...Listeners.map(({ ListenerArn = "" }) => ListenerArn));
  }
  for (const one of arns)
    found[one] = toTags(
      (await v2.send(new network.DescribeTagsCommand({ ResourceArns: [one] }))).TagDescriptions![0].Tags,
    );
  return found;
}

/** What IAM is asked for one call: by AWS's Service Authorization Reference, its resources and its condition keys. */
export function authorizations({ service, action, region, params }: RecordedCall, known: Record<string, Tags>): Call[] {
  const tagKeys = Object.keys(params).filter((key) =>
    /^(Tags\.member|(TagSpecification\.\d+\.)?Tag)\.\d+\.Key$/.test(key),
  );
  const tags = Object.fromEntries(tagKeys.map((key) => [params[key], params[key.replace(/Key$/, "Value")] ?? ""]));
  const ask = (name: string, resource: string, context = {}): Call => ({
    action: `${service}:${name}`,
    resource,
    context: { "aws:RequestedRegion": region, ...(tagKeys.length > 0 && requestTags(tags)), ...context },
    // The simulator knows only Classic's action of this name.
    unchecked: name === "AddTags",
  });
  const on = (resource: string) => ask(action, resource, resourceTags(known[resource] ?? {}, service));
  const tagging = (resource: string) =>
    tagKeys.length > 0
      ? [ask(service === "ec2" ? "CreateTags" : "AddTags", resource, { [`${service}:CreateAction`]: action })]
      : [];
  const making = (resource: string) => [ask(action, resource), ...tagging(resource)];
  const id = "0123456789abcdef";
  const { GroupId, LoadBalancerName, LoadBalancerArn, TargetGroupArn, ListenerArn, Name } = params;

  if (action.startsWith("Describe")) return [ask(action, "*")];
  switch (action) {
    case "CreateSecurityGroup":
      return [...making(arn("ec2", `security-group/sg-${id}`)), ask(action, arn("ec2", `vpc/${params.VpcId}`))];
    case "CreateLoadBalancer":
      return making(arn(ELB, `loadbalancer/${LoadBalancerName ?? `net/${Name}/${id}`}`));
    case "CreateTargetGroup":
      return making(arn(ELB, `targetgroup/${Name}/${id}`));
    case "CreateListener":
      return [on(LoadBalancerArn), ...tagging(`${LoadBalancerArn.replace("loadbalancer/", "listener/")}/${id}`)];
  }
  const balancer = LoadBalancerName ?? params["LoadBalancerNames.member.1"];
  const group = GroupId ?? params["ResourceId.1"];
  const resource =
    (group && arn("ec2", `security-group/${group}`)) ??
    (balancer && arn(ELB, `loadbalancer/${balancer}`)) ??
    ListenerArn ??
    TargetGroupArn ??
    LoadBalancerArn ??
    params["ResourceArns.member.1"];
  if (!resource) throw new Error(`No resource is known for ${service}:${action}.`);
  return [on(resource)];
}
