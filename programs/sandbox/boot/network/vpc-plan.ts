import type { IpPermission, VpcEndpoint } from "@aws-sdk/client-ec2";
import { addressIn } from "../../../../lib/contracts/ipv4";
import { type Networking, dnsName } from "../aws/inventory";
import type { Permission, VpcRules } from "./firewall";
import type { Names } from "./resolver";

/** Something with an address in a subnet. */
export interface Guest {
  readonly address: string;
  readonly subnetId: string;
  readonly hasPublicAddress?: boolean;
  /** Only an instance has these. `port` is that of its own metadata service and AWS proxy. */
  readonly instance?: { readonly groupIds: readonly string[]; readonly port: number };
}

export interface VpcPlan {
  readonly rules: Pick<VpcRules, "instances" | "endpoints" | "online">;
  /** The names of its interface endpoints. */
  readonly names: Names;
}

/** What the emulator's description of a VPC means for packets. `balancers` gives the address behind a service name. */
export function planVpc(
  vpcId: string,
  networking: Networking,
  guests: readonly Guest[],
  balancers: ReadonlyMap<string, string>,
): VpcPlan {
  const endpoints = endpointsOf(vpcId, networking).flatMap((endpoint, index) => {
    const target = balancers.get(endpoint.ServiceName ?? "");
    const subnet = networking.subnets.find(({ SubnetId }) => SubnetId === endpoint.SubnetIds?.[0]);
    if (!target || !subnet?.CidrBlock) return [];
    // The emulator gives an endpoint an address outside its subnet, so it gets an even one from the subnet's end.
    const address = addressIn(subnet.CidrBlock, -2 - 2 * index);
    const groupIds = (endpoint.Groups ?? []).map(({ GroupId = "" }) => GroupId);
    return { address, target, groupIds, names: (endpoint.DnsEntries ?? []).map(({ DnsName }) => dnsName(DnsName)) };
  });
  const instances = guests.flatMap(({ address, instance }) => (instance ? { address, ...instance } : []));

  const members = (groupId = ""): string[] =>
    [...instances, ...endpoints].filter(({ groupIds }) => groupIds.includes(groupId)).map(({ address }) => address);
  const permission = ({ IpProtocol, FromPort, ToPort, IpRanges, UserIdGroupPairs }: IpPermission): Permission => ({
    protocol: IpProtocol ?? "-1",
    ports: FromPort === undefined || ToPort === undefined ? undefined : [FromPort, ToPort],
    peers: [
      ...(IpRanges ?? []).flatMap(({ CidrIp }) => CidrIp ?? []),
      ...(UserIdGroupPairs ?? []).flatMap(({ GroupId }) => members(GroupId)),
    ],
  });
  const permissions = (groupIds: readonly string[], side: "IpPermissions" | "IpPermissionsEgress"): Permission[] =>
    networking.groups
      .filter(({ GroupId = "" }) => groupIds.includes(GroupId))
      .flatMap((group) => (group[side] ?? []).map(permission));

  return {
    rules: {
      instances: instances.map(({ address, port, groupIds }) => ({
        address,
        port,
        ingress: permissions(groupIds, "IpPermissions"),
        egress: permissions(groupIds, "IpPermissionsEgress"),
      })),
      endpoints: endpoints.map(({ address, target, groupIds }) => ({
        address,
        target,
        ingress: permissions(groupIds, "IpPermissions"),
      })),
      online: guests.filter((guest) => isOnline(vpcId, networking, guest)).map(({ address }) => address),
    },
    names: Object.fromEntries(endpoints.flatMap(({ names, address }) => names.map((name) => [name, address]))),
  };
}

/** Whether a guest can reach an AWS service, given by its signing name: over the internet, or by a VPC endpoint. */
export function reachesService(vpcId: string, networking: Networking, guest: Guest, service: string): boolean {
  const serves = ({ ServiceName, VpcEndpointType, PrivateDnsEnabled }: VpcEndpoint): boolean =>
    Boolean(ServiceName?.endsWith(`.${service}`) && (VpcEndpointType === "Gateway" || PrivateDnsEnabled));
  return isOnline(vpcId, networking, guest) || endpointsOf(vpcId, networking).some(serves);
}

function endpointsOf(vpcId: string, { endpoints }: Networking): VpcEndpoint[] {
  return endpoints.filter(({ VpcId, State }) => VpcId === vpcId && State?.toLowerCase() === "available");
}

function isOnline(vpcId: string, { routeTables }: Networking, { subnetId, hasPublicAddress }: Guest): boolean {
  const tables = routeTables.filter(({ VpcId }) => VpcId === vpcId);
  const table =
    tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnetId)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  const route = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  return Boolean(route?.NatGatewayId || (route?.GatewayId?.startsWith("igw-") && hasPublicAddress));
}
