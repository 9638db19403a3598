import * as ec2 from "@aws-sdk/client-ec2";
import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import * as route53 from "@aws-sdk/client-route-53";
import { addressIn } from "../../../../lib/contracts/ipv4";
import type { Forwarding } from "../network/firewall";
import type { Names } from "../network/resolver";
import type { Cloud, Scope } from "./cloud";

export interface LoadBalancer {
  readonly arn: string;
  readonly dnsName: string;
  readonly vpcId: string;
  readonly internal: boolean;
  /** An address in its first subnet. */
  readonly source: string;
  readonly listeners: readonly Pick<Forwarding, "port" | "targets">[];
}

export interface Zone {
  /** The VPCs in which a private zone is seen. A public one has none. */
  readonly vpcIds: readonly string[];
  readonly names: Names;
}

/** What a scope's VPCs are made of. */
export interface Networking {
  readonly vpcs: readonly ec2.Vpc[];
  readonly subnets: readonly ec2.Subnet[];
  readonly routeTables: readonly ec2.RouteTable[];
  readonly groups: readonly ec2.SecurityGroup[];
  readonly endpoints: readonly ec2.VpcEndpoint[];
}

export type RunningInstance = ec2.Instance & { readonly scope: Scope };

export async function runningInstances(cloud: Cloud, scope: Scope): Promise<RunningInstance[]> {
  const request = new ec2.DescribeInstancesCommand({ Filters: [{ Name: "instance-state-name", Values: ["running"] }] });
  const { Reservations = [] } = await cloud.client(ec2.EC2Client, scope).send(request);
  return Reservations.flatMap(({ Instances = [] }) => Instances.map((instance) => ({ ...instance, scope })));
}

export async function networking(cloud: Cloud, scope: Scope): Promise<Networking> {
  const client = cloud.client(ec2.EC2Client, scope);
  return {
    vpcs: (await client.send(new ec2.DescribeVpcsCommand())).Vpcs ?? [],
    subnets: (await client.send(new ec2.DescribeSubnetsCommand())).Subnets ?? [],
    routeTables: (await client.send(new ec2.DescribeRouteTablesCommand())).RouteTables ?? [],
    groups: (await client.send(new ec2.DescribeSecurityGroupsCommand())).SecurityGroups ?? [],
    endpoints: (await client.send(new ec2.DescribeVpcEndpointsCommand())).VpcEndpoints ?? [],
  };
}

export async function endpointServices(cloud: Cloud, scope: Scope): Promise<ec2.ServiceConfiguration[]> {
  const request = new ec2.DescribeVpcEndpointServiceConfigurationsCommand();
  return (await cloud.client(ec2.EC2Client, scope).send(request)).ServiceConfigurations ?? [];
}

export async function loadBalancers(cloud: Cloud, scope: Scope): Promise<LoadBalancer[]> {
  const client = cloud.client(elb.ElasticLoadBalancingV2Client, scope);
  const { LoadBalancers = [] } = await client.send(new elb.DescribeLoadBalancersCommand());
  const describe = async (balancer: elb.LoadBalancer): Promise<LoadBalancer> => {
    const { LoadBalancerArn, DNSName, VpcId, Scheme, AvailabilityZones } = balancer;
    const Filters = [{ Name: "subnet-id", Values: [AvailabilityZones?.[0]?.SubnetId ?? ""] }];
    const { Subnets } = await cloud.client(ec2.EC2Client, scope).send(new ec2.DescribeSubnetsCommand({ Filters }));
    const { Listeners = [] } = await client.send(new elb.DescribeListenersCommand({ LoadBalancerArn }));
    const listeners = Listeners.map(async ({ Port = 0, DefaultActions: [action] = [] }) => {
      const group = action?.TargetGroupArn ?? action?.ForwardConfig?.TargetGroups?.[0]?.TargetGroupArn;
      return { port: Port, targets: group ? await ipTargets(client, group) : [] };
    });
    return {
      arn: LoadBalancerArn ?? "",
      dnsName: dnsName(DNSName),
      vpcId: VpcId ?? "",
      internal: Scheme === "internal",
      source: addressIn(Subnets?.[0]?.CidrBlock ?? "0.0.0.0/24", -2),
      listeners: await Promise.all(listeners),
    };
  };
  return Promise.all(LoadBalancers.map(describe));
}

export async function ipTargets(
  client: elb.ElasticLoadBalancingV2Client,
  TargetGroupArn: string,
): Promise<Forwarding["targets"]> {
  const { TargetHealthDescriptions = [] } = await client.send(new elb.DescribeTargetHealthCommand({ TargetGroupArn }));
  return TargetHealthDescriptions.map(({ Target }) => ({ address: Target?.Id ?? "", port: Target?.Port ?? 0 })).filter(
    ({ address }) => !address.startsWith("i-"),
  );
}

export async function zones(cloud: Cloud, scope: Scope): Promise<Zone[]> {
  const client = cloud.client(route53.Route53Client, scope);
  const { HostedZones = [] } = await client.send(new route53.ListHostedZonesCommand());
  const describe = async ({ Id }: route53.HostedZone): Promise<Zone> => {
    const { VPCs = [] } = await client.send(new route53.GetHostedZoneCommand({ Id }));
    const { ResourceRecordSets = [] } = await client.send(
      new route53.ListResourceRecordSetsCommand({ HostedZoneId: Id }),
    );
    const names = ResourceRecordSets.filter(({ Type }) => Type === "A" || Type === "CNAME").map((record) => [
      dnsName(record.Name),
      dnsName(record.AliasTarget?.DNSName ?? record.ResourceRecords?.[0]?.Value),
    ]);
    return { vpcIds: VPCs.flatMap(({ VPCId }) => VPCId ?? []), names: Object.fromEntries(names) };
  };
  return Promise.all(HostedZones.map(describe));
}

export function dnsName(name = ""): string {
  return name.toLowerCase().replace(/\.$/, "");
}
