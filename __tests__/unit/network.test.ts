import { TerraformVariable } from "cdktf";
import { Network, type NetworkProps } from "cdktf-virtual-clusters";
import * as fc from "fast-check";
import { MAX_ZONES, privateSubnetCidr, smallSubnetCidr } from "../../lib/network/address-plan";
import { overlapProblems, overlaps, prefixLength } from "../../lib/network/cidr";
import { resource, resources, synth, testStack } from "../support/synth";

function network(props?: NetworkProps) {
  const { stack } = testStack();
  new Network(stack, "net", props);
  return synth(stack);
}

const cidrs = (config, tier: string) => resources(config, "aws_subnet", `/${tier}/`).map((it) => it.cidr_block);

test("the default is two zones, with private subnets for thousands of nodes, behind one NAT gateway", () => {
  const config = network();
  expect(cidrs(config, "private")).toEqual(["10.0.0.0/19", "10.0.32.0/19"]);
  expect(cidrs(config, "public")).toEqual(["10.0.192.0/24", "10.0.193.0/24"]);
  expect(resources(config, "aws_nat_gateway")).toHaveLength(1);
  expect(resource(config, "aws_vpc_endpoint").route_table_ids).toHaveLength(2);
  expect(resource(config, "aws_default_security_group")).not.toHaveProperty("ingress");
  expect(resources(config, "aws_flow_log")).toEqual([]);
});

test("with a NAT gateway per zone, each private subnet leaves through its own", () => {
  const routes = resources(network({ zones: 3, nat: "perZone" }), "aws_route", "/private/");
  expect(new Set(routes.map((route) => route.nat_gateway_id)).size).toBe(3);
});

test("without NAT, private subnets have no default route, and reach the join secret through an endpoint", () => {
  const config = network({ nat: "none", region: "eu-west-1" });
  expect(resources(config, "aws_route", "/private/")).toEqual([]);
  expect(resource(config, "aws_vpc_endpoint", "secretsmanager")).toMatchObject({
    service_name: "com.amazonaws.eu-west-1.secretsmanager",
    private_dns_enabled: true,
  });
});

test("every regional resource is in the network's region", () => {
  const { resource: all } = network({ region: "eu-north-1", flowLogs: {}, serviceEndpoints: ["ecr.api"] });
  const regional = Object.keys(all).filter((type) => /^aws_(?!iam)/.test(type));
  expect(new Set(regional.flatMap((type) => Object.values<any>(all[type]).map((it) => it.region)))).toEqual(
    new Set(["eu-north-1"]),
  );
});

test("flow logs take their settings", () => {
  const config = network({ flowLogs: { traffic: "REJECT", retentionDays: 14 } });
  expect(resource(config, "aws_flow_log").traffic_type).toBe("REJECT");
  expect(resource(config, "aws_cloudwatch_log_group").retention_in_days).toBe(14);
});

test("Local Zones are never chosen", () => {
  const [zones] = Object.values<any>(network().data.aws_availability_zones);
  expect(zones.filter).toEqual([{ name: "opt-in-status", values: ["opt-in-not-required"] }]);
});

test("every place in the address plan is inside the VPC, apart from all others, and wide enough for AWS", async () => {
  const vpc = fc
    .tuple(fc.nat(255), fc.integer({ min: 16, max: 20 }))
    .map(([second, bits]) => `10.${second}.0.0/${bits}`);
  await fc.assert(
    fc.property(vpc, (cidr) => {
      const places = Array.from({ length: MAX_ZONES }, (_, zone) => [
        privateSubnetCidr(cidr, zone),
        ...Array.from({ length: 8 }, (_, slot) => smallSubnetCidr(cidr, slot, zone)),
      ]).flat();
      expect(overlapProblems({ ...places } as any)).toEqual([]);
      expect(places.filter((place) => !overlaps(place, cidr) || prefixLength(place) > 28)).toEqual([]);
    }),
    { seed: 2, numRuns: 10 },
  );
});

test.each<[NetworkProps, string]>([
  [{ cidr: "10.0.0.0/24" }, 'test/net: cidr "10.0.0.0/24" is a /24. Use a range from /16 to /20.'],
  [{ cidr: "10.0.1.0/16" }, 'Write "10.0.0.0/16"'],
  [{ cidr: "10.0/16" }, "is not an IPv4 range"],
  [{ zones: 7 }, "zones is 7. Give a whole number from 1 to 6."],
  [{ nat: "one" as any }, 'nat is "one". Did you mean "none"?'],
  [{ flowLogs: { retentionDays: 2 } }, "retentionDays is 2"],
  [{ flowLogs: { traffic: "all" as any } }, 'traffic is "all". Did you mean "ALL"?'],
  [{ serviceEndpoints: ["com.amazonaws.eu-west-1.ecr.api"] }, 'Give only what follows the region, like "ecr.api".'],
])("%j is refused", (props, message) => {
  expect(() => network(props)).toThrow(message);
});

test("related faults are reported together", () => {
  expect(() => network({ cidr: "nope", zones: 0 })).toThrow(/cidr "nope".*\n.*zones is 0/);
});

test("a variable is refused where the layout depends on it, with no placeholder in the message", () => {
  const { stack } = testStack();
  const variable = new TerraformVariable(stack, "value", {});
  expect(() => new Network(stack, "net", { cidr: variable.stringValue, zones: variable.numberValue })).toThrow(
    /^test\/net: cidr is needed at synth[^$]*\ntest\/net: zones is needed at synth[^$+]*$/,
  );
});

test("an existing VPC creates nothing, and says which tier it lacks", () => {
  const { stack } = testStack();
  const vpc = Network.fromAttributes(stack, "vpc", {
    vpcId: "vpc-1",
    cidr: "10.9.0.0/16",
    subnetIds: { private: ["subnet-1"] },
  });
  expect(synth(stack).resource).toEqual(synth(testStack().stack).resource);
  expect(() => vpc.subnets("public")).toThrow('test/vpc: there is no subnet tier "public". Add it to subnetIds.');
});

test("an existing VPC's NAT addresses are addresses, and as many as synth can count", () => {
  const { stack } = testStack();
  const attributes = { vpcId: "vpc-1", cidr: "10.9.0.0/16", subnetIds: { private: ["subnet-1"] } };
  const vpc = (id: string, natAddresses: string[]) =>
    Network.fromAttributes(stack, id, { ...attributes, natAddresses });
  expect(() => vpc("a", ["203.0.113.7/32"])).toThrow('test/a: natAddresses has "203.0.113.7/32". Give single IPv4');
  expect(() => vpc("b", new TerraformVariable(stack, "value", {}).listValue)).toThrow(
    /^test\/b: natAddresses must have a length known at synth[^#]*$/,
  );
});
