import {
  AuthorizeSecurityGroupIngressCommand,
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  EC2Client,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroup,
} from "@aws-sdk/client-ec2";
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as v2 from "@aws-sdk/client-elastic-load-balancing-v2";
import type { AwsClients } from "../../../../keeper/node-account";

interface Tag {
  readonly Key: string;
  readonly Value: string;
}

export interface Balancer {
  readonly name: string;
  readonly vpcId: string;
  readonly internal: boolean;
  readonly ports: readonly { readonly port: number; readonly nodePort: number }[];
  readonly owner: Tag;
  readonly service: Tag;
}

/** Both are safe to repeat. */
export interface BalancerKind {
  /** Gives its DNS name. */
  ensure(balancer: Balancer): Promise<string | undefined>;
  remove(balancer: Balancer): Promise<void>;
}

/** A Classic balancer has a security group of its own, which the nodes' group lets in. */
export function classicBalancers(aws: AwsClients): BalancerKind {
  const ec2 = aws(EC2Client);
  const elb = aws(classic.ElasticLoadBalancingClient);

  async function groups({ name, vpcId, owner }: Balancer): Promise<{ own?: string; nodes: SecurityGroup[] }> {
    const Filters = [filter("vpc-id", vpcId), filter(`tag:${owner.Key}`, owner.Value)];
    const { SecurityGroups: all = [] } = await ec2.send(new DescribeSecurityGroupsCommand({ Filters }));
    return {
      own: all.find(({ GroupName }) => GroupName === `k8s-elb-${name}`)?.GroupId,
      nodes: all.filter(({ GroupName }) => !GroupName?.startsWith("k8s-elb-")),
    };
  }
  const allFrom = (GroupId: string): object[] => [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }];
  const admits = ({ IpPermissions = [] }: SecurityGroup, id: string): boolean =>
    IpPermissions.some(({ UserIdGroupPairs = [] }) => UserIdGroupPairs.some(({ GroupId }) => GroupId === id));

  return {
    async ensure(balancer) {
      const { name, vpcId, internal, ports, owner, service } = balancer;
      const found = await groups(balancer);
      const create = new CreateSecurityGroupCommand({
        VpcId: vpcId,
        GroupName: `k8s-elb-${name}`,
        Description: `For ${service.Value}`,
        TagSpecifications: [{ ResourceType: "security-group", Tags: [owner] }],
      });
      const own = found.own ?? (await ec2.send(create)).GroupId!;
      for (const { GroupId } of found.nodes.filter((group) => !admits(group, own))) {
        await ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions: allFrom(own) }));
      }
      const { LoadBalancerDescriptions: all = [] } = await elb.send(new classic.DescribeLoadBalancersCommand({}));
      const made =
        all.find(({ LoadBalancerName }) => LoadBalancerName === name) ??
        (await elb.send(
          new classic.CreateLoadBalancerCommand({
            LoadBalancerName: name,
            Scheme: internal ? "internal" : undefined,
            Subnets: await subnets(ec2, balancer),
            SecurityGroups: [own],
            Listeners: ports.map((it) => ({ Protocol: "TCP", LoadBalancerPort: it.port, InstancePort: it.nodePort })),
            Tags: [owner, service],
          }),
        ));
      return made.DNSName;
    },

    async remove(balancer) {
      await elb.send(new classic.DeleteLoadBalancerCommand({ LoadBalancerName: balancer.name }));
      const { own, nodes } = await groups(balancer);
      if (!own) return;
      for (const { GroupId } of nodes.filter((group) => admits(group, own))) {
        await ec2.send(new RevokeSecurityGroupIngressCommand({ GroupId, IpPermissions: allFrom(own) }));
      }
      await ec2.send(new DeleteSecurityGroupCommand({ GroupId: own }));
    },
  };
}

/** A network balancer has a listener and a target group for each port. */
export function networkBalancers(aws: AwsClients): BalancerKind {
  const ec2 = aws(EC2Client);
  const elb = aws(v2.ElasticLoadBalancingV2Client);
  const groupPrefix = (name: string): string => `k8s-${name.slice(0, 20)}-`;

  async function find(name: string): Promise<v2.LoadBalancer | undefined> {
    const { LoadBalancers = [] } = await elb.send(new v2.DescribeLoadBalancersCommand({}));
    return LoadBalancers.find(({ LoadBalancerName }) => LoadBalancerName === name);
  }

  return {
    async ensure(balancer) {
      const { name, vpcId, internal, ports, owner, service } = balancer;
      const existing = await find(name);
      if (existing) return existing.DNSName;
      const Tags = [owner, service];
      const place = {
        Scheme: internal ? "internal" : "internet-facing",
        Subnets: await subnets(ec2, balancer),
      } as const;
      const created = await elb.send(new v2.CreateLoadBalancerCommand({ Name: name, Type: "network", ...place, Tags }));
      const { LoadBalancerArn, DNSName } = created.LoadBalancers![0]!;
      for (const { port, nodePort } of ports) {
        const group = { Name: groupPrefix(name) + port, VpcId: vpcId, Port: nodePort, Tags };
        const { TargetGroups } = await elb.send(new v2.CreateTargetGroupCommand({ ...group, Protocol: "TCP" }));
        const DefaultActions: v2.Action[] = [{ Type: "forward", TargetGroupArn: TargetGroups![0]!.TargetGroupArn }];
        await elb.send(
          new v2.CreateListenerCommand({ LoadBalancerArn, Protocol: "TCP", Port: port, DefaultActions, Tags }),
        );
      }
      return DNSName;
    },

    async remove({ name }) {
      const { LoadBalancerArn } = (await find(name)) ?? {};
      if (LoadBalancerArn) await elb.send(new v2.DeleteLoadBalancerCommand({ LoadBalancerArn }));
      const { TargetGroups = [] } = await elb.send(new v2.DescribeTargetGroupsCommand({}));
      for (const { TargetGroupArn } of TargetGroups.filter((it) => it.TargetGroupName?.startsWith(groupPrefix(name)))) {
        await elb.send(new v2.DeleteTargetGroupCommand({ TargetGroupArn }));
      }
    },
  };
}

async function subnets(ec2: EC2Client, { vpcId, internal }: Balancer): Promise<string[]> {
  const role = `kubernetes.io/role/${internal ? "internal-elb" : "elb"}`;
  const Filters = [filter("vpc-id", vpcId), filter("tag-key", role)];
  const { Subnets = [] } = await ec2.send(new DescribeSubnetsCommand({ Filters }));
  if (Subnets.length === 0) throw new Error(`No subnet of ${vpcId} has the tag ${role}.`);
  return Subnets.map(({ SubnetId }) => SubnetId!);
}

function filter(Name: string, value: string): { Name: string; Values: string[] } {
  return { Name, Values: [value] };
}
