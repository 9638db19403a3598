/** A machine's network devices: their checks, and cloud-init's network config for them. */
import { hasToken, integerProblem } from "../../core/errors";
import { isAddress } from "../../network/cidr";
import { type ResolverOptions, resolverProblems } from "../resolver";
import type { AddressPool } from "./address-pool";
import { type Family, familyOf, hostRange, isOnLink, parseSubnetAddress, valueIn } from "./addresses";

/** A network interface of a class's machines. */
export interface NetworkDevice extends ResolverOptions {
  /** The interface's name in the machine, like `ens192`. */
  readonly name: string;
  /**
   * The network that it is plugged into, such as a vSphere port group, for the code that creates the machine.
   * @default - none
   */
  readonly networkName?: string;
  /**
   * Whether it asks DHCP for an IPv4 address.
   * @default false
   */
  readonly dhcp4?: boolean;
  /**
   * Whether it asks DHCP for an IPv6 address.
   * @default false
   */
  readonly dhcp6?: boolean;
  /**
   * Each machine takes an address from each.
   * @default - none
   */
  readonly addressPools?: readonly AddressPool[];
  /**
   * The router of the default IPv4 route.
   * @default - that of its IPv4 pool
   */
  readonly gateway4?: string;
  /**
   * The router of the default IPv6 route.
   * @default - that of its IPv6 pool
   */
  readonly gateway6?: string;
  /**
   * Further routes through it.
   * @default - none
   */
  readonly routes?: readonly {
    /** A range, like `10.0.0.0/16`. */
    readonly to: string;
    /** The router's address. */
    readonly via: string;
    /**
     * Of two routes to one range, the lower wins.
     * @default - netplan's
     */
    readonly metric?: number;
  }[];
  /**
   * The size of its largest packet, in bytes.
   * @default - the link's
   */
  readonly mtu?: number;
}

/** A device of one machine. */
export interface MachineDevice extends NetworkDevice {
  /** Each with its prefix. */
  readonly addresses: readonly string[];
  readonly macAddress?: string;
}

type DeviceRoute = NonNullable<NetworkDevice["routes"]>[number];
type Problem = string | false;

const GATEWAYS = { ipv4: "gateway4", ipv6: "gateway6" } as const;
const EVERYWHERE = { ipv4: "0.0.0.0/0", ipv6: "::/0" };
const FAMILIES = ["ipv4", "ipv6"] as const;

function gatewayOf(device: NetworkDevice, family: Family): string | undefined {
  const ofPools = (device.addressPools ?? []).map((pool) => pool.gateway);
  return device[GATEWAYS[family]] ?? ofPools.find((gateway) => gateway && familyOf(gateway) === family);
}

/** The device whose address is the node's: the one with the way out, as flannel chooses too. */
export function nodeDevice<T extends NetworkDevice>(devices: readonly T[]): T | undefined {
  return devices.find((it) => gatewayOf(it, "ipv4")) ?? devices.find((it) => it.dhcp4) ?? devices[0];
}

export function deviceProblems(devices: readonly NetworkDevice[]): Problem[] {
  return [
    ...FAMILIES.map((family) => {
      const names = devices.filter((it) => gatewayOf(it, family)).map((it) => it.name);
      return (
        names.length > 1 &&
        `the devices ${names.join(" and ")} each have a ${GATEWAYS[family]}. Keep one, and give the others routes.`
      );
    }),
    ...devices.flatMap((device, index) => {
      const at = `devices[${index}].`;
      return [
        !/^[\w.-]{1,15}$/.test(device.name ?? "") &&
          `${at}name is "${device.name}". Give the interface's name, like "ens192".`,
        devices.slice(0, index).some((other) => other.name === device.name) &&
          `${at}name "${device.name}" stands twice. Remove one.`,
        ...FAMILIES.map((family) => routerProblem(at + GATEWAYS[family], device[GATEWAYS[family]], family)),
        ...(device.routes ?? []).flatMap(({ to, via, metric }, route) => [
          !hasToken(to) &&
            !parseSubnetAddress(to) &&
            `${at}routes[${route}].to is "${to}". Write a range like "10.0.0.0/16".`,
          routerProblem(`${at}routes[${route}].via`, via ?? "", hasToken(to) ? undefined : familyOf(to)),
          integerProblem(`${at}routes[${route}].metric`, metric, 0, 2 ** 32 - 1),
        ]),
        integerProblem(`${at}mtu`, device.mtu, 576, 65_535),
        ...resolverProblems(device, at),
      ];
    }),
  ];
}

function routerProblem(name: string, address: string | undefined, family?: Family): Problem {
  if (address === undefined || hasToken(address)) return false;
  const fits = isAddress(address) && (family === undefined || familyOf(address) === family);
  return !fits && `${name} is "${address}". Give an ${family === "ipv6" ? "IPv6" : "IPv4"} address, with no prefix.`;
}

/** What only shows once a machine has its addresses. Tokens pass. */
export function addressProblems(device: MachineDevice, isNodeDevice: boolean): Problem[] {
  const { name, addresses, macAddress, dhcp4, dhcp6 } = device;
  const literal = addresses.filter((it) => !hasToken(it));
  const allKnown = literal.length === addresses.length;
  const subnets = literal.flatMap((it) => parseSubnetAddress(it) ?? []);
  const routers = routesOf(device)
    .map(({ via }) => via)
    .filter((via) => !hasToken(via));
  const unusable = (text: string): Problem => {
    const address = parseSubnetAddress(text);
    if (!address) return `${name} has the address "${text}". Write it with its prefix, like "192.168.10.5/24".`;
    const [first, last] = hostRange(address);
    if (address.value < first || address.value > last)
      return `${name} has "${text}", which no machine can have. Choose another.`;
    return (
      routers.some((it) => valueIn(address, it) === address.value) &&
      `${name} has "${text}", which is its gateway's. Choose another.`
    );
  };
  return [
    ...literal.map(unusable),
    ...routers.map(
      (router) =>
        allKnown &&
        subnets.length > 0 &&
        !(familyOf(router) === "ipv4" ? dhcp4 : dhcp6) &&
        !subnets.some((subnet) => isOnLink(subnet, router)) &&
        `the gateway ${router} of ${name} is outside ${literal.join(" and ")}. Correct the gateway or the prefix.`,
    ),
    isNodeDevice &&
      allKnown &&
      !dhcp4 &&
      !literal.some((it) => familyOf(it) === "ipv4") &&
      `${name} has no IPv4 address, which a node needs. List one in addresses, or give the device dhcp4 or addressPools.`,
    macAddress !== undefined &&
      !hasToken(macAddress) &&
      !/^[0-9a-f]{2}(:[0-9a-f]{2}){5}$/.test(macAddress) &&
      `macAddresses.${name} is "${macAddress}". Write it in lower case, like "00:50:56:00:00:01".`,
  ];
}

function routesOf(device: NetworkDevice): DeviceRoute[] {
  const defaults = FAMILIES.flatMap((family) => {
    const via = gatewayOf(device, family);
    return via === undefined ? [] : [{ to: EVERYWHERE[family], via }];
  });
  return [...defaults, ...(device.routes ?? []).map(({ to, via, metric }) => ({ to, via, metric }))];
}

/** cloud-init's network config, version 2. */
export function networkConfig(devices: readonly MachineDevice[]): object {
  const some = <T>(list?: readonly T[]): readonly T[] | undefined => (list?.length ? list : undefined);
  const ethernets = devices.map((device) => {
    const { name, macAddress, dhcp4 = false, dhcp6 = false, mtu } = device;
    const [addresses, search] = [some(device.nameservers), some(device.searchDomains)];
    const overrides = addresses && { "use-dns": false };
    const config = {
      ...(macAddress !== undefined && { match: { macaddress: macAddress }, "set-name": name }),
      dhcp4,
      dhcp6,
      "dhcp4-overrides": dhcp4 ? overrides : undefined,
      "dhcp6-overrides": dhcp6 ? overrides : undefined,
      addresses: some(device.addresses),
      routes: some(routesOf(device)),
      nameservers: (addresses || search) && { addresses, search },
      mtu,
    };
    return [name, config];
  });
  return { version: 2, ethernets: Object.fromEntries(ethernets) };
}
