import { TerraformVariable } from "cdktf";
import {
  AddressPool,
  type AddressPoolProps,
  type MachineClassOptions,
  type MachineOptions,
  type NetworkDevice,
  VirtualCluster,
  type VirtualClusterProps,
} from "cdktf-virtual-clusters";
import { Construct } from "constructs";
import * as fc from "fast-check";
import { parse, parseCIDR } from "ipaddr.js";
import { resources, synth, testStack } from "../support/synth";

function cluster(props: Partial<VirtualClusterProps> = {}) {
  const { stack, host } = testStack();
  const { nodes } = new VirtualCluster(stack, "c", { host, ...props });
  let count = 0;
  return {
    stack,
    nodes,
    pool: (options: AddressPoolProps) => new AddressPool(stack, `pool${++count}`, options),
    machineClass: (options?: MachineClassOptions) => nodes.addMachineClass(`class${++count}`, options),
  };
}

const RACK = { cidr: "192.168.10.0/24", gateway: "192.168.10.1" };

describe("an address pool", () => {
  const { stack } = testStack();
  let count = 0;
  const draw = (props: AddressPoolProps, slots: number[]) => {
    const pool = new AddressPool(stack, `pool${++count}`, props);
    return slots.map((slot) => pool.take(new Construct(pool, `m${slot}-${++count}`), slot));
  };
  const subnets = fc
    .record({ v6: fc.boolean(), bits: fc.integer({ min: 2, max: 6 }), router: fc.nat() })
    .map(({ v6, bits, router }) => {
      const hosts = 2 ** bits - (v6 ? 1 : 2);
      const offset = 1 + (router % hosts);
      const props = v6
        ? { cidr: `fd00:1::/${128 - bits}`, gateway: `fd00:1::${offset.toString(16)}` }
        : { cidr: `172.16.3.64/${32 - bits}`, gateway: `172.16.3.${64 + offset}` };
      return { props, slots: Array.from({ length: hosts - 1 }, (_, index) => index + 1) };
    });

  test("gives each address of its subnet once, never the gateway's, and then no more", async () => {
    await fc.assert(
      fc.property(subnets, ({ props, slots }) => {
        const addresses = draw(props, slots).map((it) => it.split("/")[0]);
        const reserved = [props.gateway, props.cidr.split("/")[0]];
        expect(new Set([...addresses, ...reserved]).size).toBe(slots.length + 2);
        expect(addresses.filter((it) => !parse(it).match(parseCIDR(props.cidr)))).toEqual([]);
        expect(() => draw(props, [slots.length + 1])).toThrow(`has ${slots.length} addresses`);
      }),
      { seed: 11, numRuns: 40 },
    );
  });

  test("moves no machine when others come, go or change places", async () => {
    const subsets = subnets.chain((it) => fc.record({ subnet: fc.constant(it), some: fc.shuffledSubarray(it.slots) }));
    await fc.assert(
      fc.property(subsets, ({ subnet: { props, slots }, some }) => {
        const all = draw(props, slots);
        expect(draw(props, some)).toEqual(some.map((slot) => all[slot - 1]));
      }),
      { seed: 12, numRuns: 40 },
    );
  });

  test("keeps to its first and last address, and takes a /64 with a link-local router", () => {
    const props = { ...RACK, first: "192.168.10.100", last: "192.168.10.101" };
    expect(draw(props, [2, 1])).toEqual(["192.168.10.101/24", "192.168.10.100/24"]);
    expect(() => draw(props, [3])).toThrow("has 2 addresses");
    expect(draw({ cidr: "fd00:10::/64", gateway: "fe80::1" }, [65_537])).toEqual(["fd00:10::1:1/64"]);
  });

  test.each<[string, AddressPoolProps]>([
    ['gateway "192.168.11.1" is outside 192.168.10.0/24', { ...RACK, gateway: "192.168.11.1" }],
    ['gateway "fe80::1" is outside', { ...RACK, gateway: "fe80::1" }],
    ['cidr "192.168.10.0" is not a range', { cidr: "192.168.10.0" }],
    ['Write "192.168.10.0/24"', { cidr: "192.168.10.9/24" }],
    ['last "192.168.10.255" is no address', { ...RACK, last: "192.168.10.255" }],
    ["Swap them", { ...RACK, first: "192.168.10.9", last: "192.168.10.8" }],
  ])("is refused: %s", (message, props) => {
    expect(() => draw(props, [])).toThrow(message);
  });
});

test("a machine's network config has all that its class says", () => {
  const { pool, machineClass } = cluster();
  const machine = machineClass({
    devices: [
      { name: "ens224", dhcp4: true, nameservers: ["10.9.9.9"] },
      {
        name: "ens192",
        addressPools: [pool(RACK), pool({ cidr: "fd00:10::/64" })],
        gateway6: "fe80::1",
        nameservers: ["192.168.10.2"],
        searchDomains: ["corp.example.org"],
        routes: [{ to: "10.0.0.0/16", via: "192.168.10.254", metric: 50 }],
        mtu: 9000,
      },
    ],
  }).addMachine("edge-07", {
    addresses: { ens192: ["192.168.20.5/24"] },
    macAddresses: { ens192: "00:50:56:00:00:07" },
  });

  expect(machine.seed).toEqual({
    metaData: { "instance-id": expect.stringMatching(/-edge-07$/), "local-hostname": "edge-07" },
    networkConfig: {
      version: 2,
      ethernets: {
        ens224: {
          dhcp4: true,
          dhcp6: false,
          "dhcp4-overrides": { "use-dns": false },
          nameservers: { addresses: ["10.9.9.9"] },
        },
        ens192: {
          match: { macaddress: "00:50:56:00:00:07" },
          "set-name": "ens192",
          dhcp4: false,
          dhcp6: false,
          addresses: ["192.168.10.8/24", "fd00:10::7/64", "192.168.20.5/24"],
          routes: [
            { to: "0.0.0.0/0", via: "192.168.10.1" },
            { to: "::/0", via: "fe80::1" },
            { to: "10.0.0.0/16", via: "192.168.10.254", metric: 50 },
          ],
          nameservers: { addresses: ["192.168.10.2"], search: ["corp.example.org"] },
          mtu: 9000,
        },
      },
    },
  });
});

test("only a machine's name may not look like an instance's", () => {
  const { nodes } = cluster();
  expect(() => nodes.addMachineClass("i-series").addMachine("i-7")).toThrow('"i-7" cannot name a machine');
  expect(() => nodes.addMachineClass("Edge")).toThrow('"Edge" cannot name a class');
});

test("a class has no token unless it asks, and nothing that would hand its nodes to an AWS controller", () => {
  const { stack, machineClass } = cluster();
  machineClass();
  const config = synth(stack);
  expect(config.data).not.toHaveProperty("aws_secretsmanager_secret_version");
  expect(JSON.stringify(config.locals)).toContain("exclude-from-external-load-balancers");
  expect(JSON.stringify(config.locals)).not.toMatch(/providerID|cloud-provider|169\.254\.169\.254/);
});

test("EC2 nodes and PrivateLink open once to each private subnet of machines, and to no public one unasked", () => {
  const { stack, pool, machineClass } = cluster({ endpoint: { internal: true } });
  const devices = [{ name: "eth0", addressPools: [pool(RACK)] }];
  machineClass({ devices }).addMachine("a-1");
  machineClass({ devices }).addMachine("b-2");
  machineClass({ devices: [{ name: "eth0" }] }).addMachine("far", { addresses: { eth0: ["8.8.4.9/24"] } });
  machineClass({ nodeCidrs: ["172.20.0.0/22"] });
  const opened = resources(synth(stack), "aws_vpc_security_group_ingress_rule", "machines-");
  expect(opened.map((it) => `${it.cidr_ipv4} ${it.from_port}`).sort()).toEqual(
    ["172.20.0.0/22", RACK.cidr].flatMap((cidr) => [10250, 443, 8132, 8472].map((port) => `${cidr} ${port}`)),
  );
});

test("machines add no resource, and the class's user data stands once however many there are", () => {
  const measure = (count: number) => {
    const { stack, pool, machineClass } = cluster({ podCidr: "10.128.0.0/12" });
    const edge = machineClass({ devices: [{ name: "eth0", addressPools: [pool({ cidr: "172.16.0.0/16" })] }] });
    for (let slot = 1; slot <= count; slot++) edge.addMachine(`edge-${slot}`);
    const { resource, locals } = synth(stack);
    return { resource, bytes: JSON.stringify(locals).length };
  };
  const [one, thousand] = [measure(1), measure(1000)];
  expect(thousand.resource).toEqual(one.resource);
  expect((thousand.bytes - one.bytes) / 999).toBeLessThan(300);
});

describe("what cannot work is refused", () => {
  const { stack, nodes, pool, machineClass } = cluster();
  const rack = pool(RACK);
  machineClass({ devices: [{ name: "eth0", addressPools: [rack] }] }).addMachine("first-1");
  const at = (address: string): MachineOptions => ({ addresses: { eth0: [address] } });
  let count = 0;

  test.each<[string, Partial<NetworkDevice>, MachineOptions, string?]>([
    [
      "slot 1 of the pool test/pool1 is taken by test/c/nodes/class-class2/machine-first-1",
      { addressPools: [rack] },
      {},
      "db-1",
    ],
    ["has 253 addresses, and so none for slot 254", { addressPools: [rack] }, { slot: 254 }],
    ["slot is 0", { addressPools: [rack] }, {}, "db-0"],
    ["End its name in a number, or give it a slot", { addressPools: [rack] }, {}, "db"],
    ["the address 192.168.10.2 belongs to", {}, at("192.168.10.2/24")],
    ["the address 192.168.10.2 belongs to", { networkName: "VM Network" }, at("192.168.10.2/24")],
    ['the name "first-1" belongs to', { dhcp4: true }, {}, "first-1"],
    ['"i-0abc" cannot name a machine', { dhcp4: true }, {}, "i-0abc"],
    [
      "the gateway 192.168.11.1 of eth0 is outside 192.168.10.9/24",
      { gateway4: "192.168.11.1" },
      at("192.168.10.9/24"),
    ],
    ["which is its gateway's", { gateway4: "192.168.10.1" }, at("192.168.10.1/24")],
    ["which no machine can have", {}, at("192.168.10.255/24")],
    ["Write it with its prefix", {}, at("192.168.10.9")],
    ["has no IPv4 address", {}, at("fd00::9/64")],
    ['the subnet "10.244.3.0/24" overlaps podCidr', {}, at("10.244.3.9/24")],
    ['has no device "eth1"', { dhcp4: true }, { addresses: { eth1: [] } }],
    ["macAddresses.eth0", { dhcp4: true }, { macAddresses: { eth0: "0050.5600.0001" } }],
    ['devices[0].gateway4 is "fd00::1"', { gateway4: "fd00::1" }, {}],
    ['devices[0].routes[0].to is "office"', { routes: [{ to: "office", via: "192.168.10.1" }] }, {}],
    ["devices[0].mtu is 100", { mtu: 100 }, {}],
    ['devices[0].nameservers has "1.1.1"', { nameservers: ["1.1.1"] }, {}],
  ])("%s", (...[message, device, options, name]) => {
    const add = () =>
      machineClass({ devices: [{ name: "eth0", ...device }] }).addMachine(name ?? `m${++count}`, options);
    expect(add).toThrow(message);
  });

  test("two default routes, and a class's name twice", () => {
    const devices = ["a", "b"].map((name) => ({ name, gateway4: "192.168.10.1" }));
    expect(() => machineClass({ devices })).toThrow("the devices a and b each have a gateway4");
    expect(() => nodes.addMachineClass("class2")).toThrow('there is a class "class2" already');
  });

  test("a variable, where synth must know the value, with no placeholder in the message", () => {
    const it = new TerraformVariable(stack, "it", {});
    const plain = machineClass({ devices: [{ name: "eth0" }] });
    for (const attempt of [
      () => pool({ cidr: it.stringValue }),
      () => machineClass({ devices: it.value }),
      () => machineClass({ nodeCidrs: it.listValue }),
      () => machineClass({ devices: [{ name: "eth0", addressPools: it.value }] }),
      () => machineClass({ includeToken: true, cloudConfig: { write_files: it.value } }),
      () => plain.addMachine(it.stringValue),
      () => plain.addMachine("v1", { slot: it.numberValue }),
      () => plain.addMachine("v2", { addresses: { eth0: it.listValue } }),
    ]) {
      expect(attempt).toThrow(/^(?!.*TfToken).* at synth/s);
    }
  });
});
