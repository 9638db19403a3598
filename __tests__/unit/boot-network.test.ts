import { addressIn } from "../../lib/contracts/ipv4";
import type { Networking } from "../../programs/sandbox/boot/aws/inventory";
import { planVpc, reachesService } from "../../programs/sandbox/boot/network/vpc-plan";

const VpcId = "vpc-1";
const table = (association: object, route?: object) => ({
  VpcId,
  Associations: [association],
  Routes: route ? [{ DestinationCidrBlock: "0.0.0.0/0", ...route }] : [],
});
const endpoint = { VpcId, State: "Available", VpcEndpointType: "Interface", SubnetIds: ["isolated"] } as const;

const networking = {
  vpcs: [],
  subnets: [{ SubnetId: "isolated", CidrBlock: "10.0.2.0/24" }],
  routeTables: [
    table({ SubnetId: "public" }, { GatewayId: "igw-1" }),
    table({ SubnetId: "private" }, { NatGatewayId: "nat-1" }),
    table({ Main: true }),
  ],
  groups: [
    {
      GroupId: "nodes",
      IpPermissions: [{ IpProtocol: "udp", FromPort: 8472, ToPort: 8472, UserIdGroupPairs: [{ GroupId: "nodes" }] }],
      IpPermissionsEgress: [{ IpProtocol: "tcp", FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId: "link" }] }],
    },
  ],
  endpoints: [
    { ...endpoint, ServiceName: "ours", Groups: [{ GroupId: "link" }], DnsEntries: [{ DnsName: "VPCE-1.example." }] },
    { ...endpoint, ServiceName: "com.amazonaws.us-east-1.secretsmanager", PrivateDnsEnabled: true },
    { ...endpoint, ServiceName: "com.amazonaws.us-east-1.sts", PrivateDnsEnabled: false },
  ],
} as unknown as Networking;

const instance = (address: string, subnetId: string, group: string, hasPublicAddress = false) => ({
  address,
  subnetId,
  hasPublicAddress,
  instance: { groupIds: [group], port: 1 },
});
const guests = [
  instance("10.0.0.4", "public", "other", true),
  instance("10.0.0.5", "public", "other"),
  instance("10.0.1.4", "private", "nodes"),
  instance("10.0.2.4", "isolated", "nodes"),
];
const { rules, names } = planVpc(VpcId, networking, guests, new Map([["ours", "198.51.100.1"]]));

test("only a NAT gateway, or an internet gateway with a public address, leads out", () => {
  expect(rules.online).toEqual(["10.0.0.4", "10.0.1.4"]);
});

test("a rule that names a group admits its members", () => {
  expect(rules.instances[2].ingress).toEqual([
    { protocol: "udp", ports: [8472, 8472], peers: ["10.0.1.4", "10.0.2.4"] },
  ]);
  expect(rules.instances[2].egress[0].peers).toEqual(["10.0.2.254"]);
  expect(rules.instances[0].ingress).toEqual([]);
});

test("an interface endpoint has an address in its subnet, and leads to its service's load balancer", () => {
  expect(names).toEqual({ "vpce-1.example": "10.0.2.254" });
  expect(rules.endpoints).toEqual([{ address: "10.0.2.254", target: "198.51.100.1", ingress: [] }]);
});

test("with no route out, AWS answers only through an endpoint with private DNS", () => {
  const reached = (guest) =>
    ["secretsmanager", "sts", "ec2"].filter((it) => reachesService(VpcId, networking, guest, it));
  expect(reached(guests[3])).toEqual(["secretsmanager"]);
  expect(reached(guests[2])).toHaveLength(3);
});

test("offsets count from either end of a range", () => {
  expect([addressIn("10.0.0.0/18", 258), addressIn("10.0.0.0/18", -1)]).toEqual(["10.0.1.2", "10.0.63.255"]);
});
