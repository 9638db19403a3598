/** Arithmetic on IPv4 and IPv6 addresses alike. */
import { type IPv4, type IPv6, fromByteArray, parse, parseCIDR } from "ipaddr.js";
import { isAddress } from "../../network/cidr";

export type Family = "ipv4" | "ipv6";

/** An address with the length of its subnet's prefix, as in `192.168.10.5/24`. */
export interface SubnetAddress {
  readonly family: Family;
  readonly value: bigint;
  readonly prefix: number;
  /** The subnet's first and last address. */
  readonly start: bigint;
  readonly end: bigint;
}

const BITS = { ipv4: 32, ipv6: 128 };

function valueOf(address: IPv4 | IPv6): bigint {
  return BigInt(`0x${Buffer.from(address.toByteArray()).toString("hex")}`);
}

export function formatAddress(family: Family, value: bigint): string {
  return fromByteArray([...Buffer.from(value.toString(16).padStart(BITS[family] / 4, "0"), "hex")]).toString();
}

export function familyOf(address: string): Family {
  return address.includes(":") ? "ipv6" : "ipv4";
}

export function parseSubnetAddress(text: string): SubnetAddress | undefined {
  const [, host = "", length] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = familyOf(host);
  if (!isAddress(host) || Number(length) > BITS[family]) return undefined;
  const [address, prefix] = parseCIDR(text);
  const size = 1n << BigInt(BITS[family] - prefix);
  const value = valueOf(address);
  const start = value - (value % size);
  return { family, value, prefix, start, end: start + size - 1n };
}

/** The address as a number, if it is one and lies in the subnet. */
export function valueIn(subnet: SubnetAddress, address: string): bigint | undefined {
  if (!isAddress(address) || familyOf(address) !== subnet.family) return undefined;
  const value = valueOf(parse(address));
  return subnet.start <= value && value <= subnet.end ? value : undefined;
}

/** The addresses that a machine can have: not the subnet's own nor IPv4's broadcast, unless it is too small for them. */
export function hostRange({ family, start, end }: SubnetAddress): [first: bigint, last: bigint] {
  if (end - start < 2n) return [start, end];
  return [start + 1n, family === "ipv4" ? end - 1n : end];
}

export function subnetText({ family, start, prefix }: SubnetAddress): string {
  return `${formatAddress(family, start)}/${prefix}`;
}

/** Whether a router at that address can be reached from the subnet. Every IPv6 link has `fe80::/10` too. */
export function isOnLink(subnet: SubnetAddress, router: string): boolean {
  if (valueIn(subnet, router) !== undefined) return true;
  return (
    subnet.family === "ipv6" &&
    familyOf(router) === "ipv6" &&
    isAddress(router) &&
    parse(router).range() === "linkLocal"
  );
}

export function isPrivate({ family, value }: SubnetAddress): boolean {
  return ["private", "carrierGradeNat"].includes(parse(formatAddress(family, value)).range());
}
