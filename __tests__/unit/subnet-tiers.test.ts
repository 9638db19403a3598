import { Network, type NetworkProps, SecurityGroup, type TierOptions } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { resource, resources, synth, testStack } from "../support/synth";

function network(props?: NetworkProps) {
  const { stack } = testStack();
  return { stack, network: new Network(stack, "net", props) };
}

test("more zones and tiers, in any order, change no subnet, route or NAT gateway that was there", async () => {
  const layout = (zones: number, slots: number[]) => {
    const { stack, network: made } = network({ zones, nat: "perZone" });
    for (const slot of slots) made.addTier(`t${slot}`, { slot, egress: slot % 2 ? "nat" : "internet" });
    const { aws_subnet, aws_route, aws_nat_gateway, aws_eip } = synth(stack).resource;
    return { aws_subnet, aws_route, aws_nat_gateway, aws_eip };
  };
  const slots = fc.shuffledSubarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 });
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 3 }), fc.nat(3), slots, fc.nat(6), (zones, more, after, dropped) => {
      const grown = layout(zones + more, after);
      expect(grown).toMatchObject(layout(zones, after.slice(dropped).sort()));
      const cidrs = Object.values<any>(grown.aws_subnet).map((it) => it.cidr_block);
      expect(new Set(cidrs).size).toBe((zones + more) * (after.length + 2));
    }),
    { seed: 7, numRuns: 8 },
  );
});

test("a tier leaves through NAT, the internet gateway or not at all, and takes no load balancers", () => {
  const { stack, network: made } = network();
  made.addTier("apps", { slot: 1 });
  made.addTier("dmz", { slot: 2, egress: "internet" });
  made.addTier("s3", { slot: 3, egress: "none" });
  const config = synth(stack);
  expect(resource(config, "aws_route", "tier-apps/zone-2")).toHaveProperty("nat_gateway_id");
  expect(resource(config, "aws_route", "tier-dmz/zone-2")).toHaveProperty("gateway_id");
  expect(resources(config, "aws_route", "tier-s3")).toEqual([]);
  expect(resource(config, "aws_subnet", "tier-dmz/zone-2")).toMatchObject({ cidr_block: "10.0.209.0/24" });
  expect(Object.keys(resource(config, "aws_subnet", "tier-dmz/zone-2").tags)).toEqual(["Name"]);
  expect(resource(config, "aws_vpc_endpoint").route_table_ids).toHaveLength(8);
});

test("a route of the user's is in each zone, and instances wait for it", () => {
  const { stack, network: made } = network();
  made.subnets("private").addRoute("office", "192.168.0.0/16", { transitGatewayId: "tgw-1" });
  const route = { destination_cidr_block: "192.168.0.0/16", transit_gateway_id: "tgw-1" };
  expect(resources(synth(stack), "aws_route", "route-office")).toMatchObject([route, route]);
  expect(made.ready.filter((it: any) => it.node.id === "route-office")).toHaveLength(2);
  expect(() => made.subnets("private").addRoute("all", "0.0.0.0/0", { gatewayId: "vgw-1" })).toThrow(
    "there is a route to 0.0.0.0/0 already",
  );
});

test.each([
  ["public", "allow"],
  ["private", "allow"],
  ["dmz", "deny"],
])("an ACL that denies all leaves NAT gateways and interface endpoints within reach: %s", (tier, action) => {
  const { stack, network: made } = network();
  made.addTier("dmz", { slot: 1 });
  made.subnets(tier).setAcl({ inbound: [{ action: "deny", cidr: made.cidr, protocol: "all" }] });
  const { ingress } = resource(synth(stack), "aws_network_acl");
  for (const port of [443, 8132]) {
    const first = ingress.find((it) => it.protocol === "-1" || (it.protocol === "tcp" && it.from_port === port));
    expect(first).toMatchObject({ action, cidr_block: made.cidr });
  }
});

test.each<[string, string, TierOptions]>([
  ['slot 1, which is taken by "dmz". Use one of 2, 3, 4, 5, 6, 7.', "other", { slot: 1 }],
  ["slot 8, which is no slot", "other", { slot: 8 }],
  ['there is a tier "private" already', "private", { slot: 2 }],
  ['"My DMZ" cannot name a tier', "My DMZ", { slot: 2 }],
  ["the network has no NAT gateway", "other", { slot: 2, egress: "nat" }],
  [
    'acl.inbound[0].cidr "10.0.0.1/8"',
    "other",
    { slot: 2, acl: { inbound: [{ action: "deny", cidr: "10.0.0.1/8", protocol: "all" }] } },
  ],
  [
    "room for 34",
    "other",
    { slot: 2, acl: { inbound: Array(35).fill({ action: "deny", cidr: "10.0.0.0/8", protocol: "all" }) } },
  ],
])("a tier is refused: %s", (message, name, options) => {
  const { network: made } = network({ nat: "none" });
  made.addTier("dmz", { slot: 1 });
  expect(() => made.addTier(name, options)).toThrow(message);
});

test("a security group's rule is checked at synth", () => {
  const { stack, network: made } = network();
  const group = new SecurityGroup(stack, "web", { network: made, description: "Web" });
  const anywhere = { cidr: "0.0.0.0/0" };
  expect(() => group.allowFrom("a", anywhere, { protocol: "tcp", port: 70_000 })).toThrow("port is 70000");
  expect(() => group.allowFrom("b", anywhere, { protocol: "tcp", port: 90, toPort: 80 })).toThrow("toPort is 80");
  expect(() => group.allowTo("c", { cidr: "10.0.0.1" }, { protocol: "all" })).toThrow("is not an IPv4 range");
  expect(() => group.allowTo("d", { cidrs: ["10.0.0.1"] }, { protocol: "all" })).toThrow("is not an IPv4 range");
});

test("a security group's description is one that EC2 takes, and it and the tags stay text", () => {
  const { stack, network: made } = network();
  expect(() => new SecurityGroup(stack, "bad", { network: made, description: "The team's database" })).toThrow(
    `test/bad: description "The team's database" is not one that EC2 takes.`,
  );
  new SecurityGroup(stack, "web", { network: made, description: "For ${env}", tags: { a: "${HOME}" } });
  expect(resource(synth(stack), "aws_security_group", "web")).toMatchObject({
    description: '${"For \\u0024{env}"}',
    tags: { a: '${"\\u0024{HOME}"}' },
  });
});
