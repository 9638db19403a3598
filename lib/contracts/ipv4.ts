/** Address arithmetic with no Terraform in it, which programs use too. */
import { fromByteArray, IPv4 } from "ipaddr.js";

/** The address at an offset from the start of a range or, if the offset is negative, from just past its end. */
export function addressIn(cidr: string, offset: number): string {
  const edge = offset < 0 ? IPv4.broadcastAddressFromCIDR(cidr) : IPv4.networkAddressFromCIDR(cidr);
  const bytes = Buffer.from(edge.toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + offset + (offset < 0 ? 1 : 0));
  return fromByteArray([...bytes]).toString();
}

/** An address with the prefix length of its range, as an interface has it. */
export function withPrefix(address: string, cidr: string): string {
  return `${address}/${IPv4.parseCIDR(cidr)[1]}`;
}

export function networkOf(cidr: string): string {
  return withPrefix(addressIn(cidr, 0), cidr);
}

export function contains(outer: string, inner: string): boolean {
  return IPv4.parseCIDR(inner)[0].match(IPv4.parseCIDR(outer));
}
