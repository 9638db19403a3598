import { Token } from "cdktf";
import { IPv4, IPv6 } from "ipaddr.js";
import { addressIn, networkOf } from "../contracts/ipv4";
import { literalItems } from "../core/errors";

/** The problem with an IPv4 range, if it has one. Tokens pass. */
export function cidrProblem(name: string, cidr: string, widest = 0, narrowest = 32): string | false {
  if (Token.isUnresolved(cidr)) return false;
  if (!IPv4.isValidCIDRFourPartDecimal(cidr)) {
    return `${name} "${cidr}" is not an IPv4 range. Write it like "10.20.0.0/16".`;
  }
  const prefix = prefixLength(cidr);
  const aligned = networkOf(cidr);
  if (aligned !== cidr) return `${name} "${cidr}" does not start at its range's first address. Write "${aligned}".`;
  return (
    (prefix < widest || prefix > narrowest) &&
    `${name} "${cidr}" is a /${prefix}. Use a range from /${widest} to /${narrowest}.`
  );
}

/** `cidrProblem` for each range of a list that synth can read. */
export function cidrProblems(name: string, cidrs?: readonly string[]): (string | false)[] {
  return literalItems(cidrs).map((cidr) => cidrProblem(name, cidr));
}

/** Whether the text is one IPv4 or IPv6 address, as people write them. */
export function isAddress(text: string): boolean {
  return IPv4.isValidFourPartDecimal(text) || (IPv6.isValid(text) && !text.includes("%"));
}

export function prefixLength(cidr: string): number {
  return IPv4.parseCIDR(cidr)[1];
}

export function overlaps(first: string, second: string): boolean {
  const [a, aPrefix] = IPv4.parseCIDR(first);
  const [b, bPrefix] = IPv4.parseCIDR(second);
  return a.match(b, Math.min(aPrefix, bPrefix));
}

/** One problem for each pair of the named ranges that overlap. Tokens are passed over. */
export function overlapProblems(ranges: Readonly<Record<string, string>>): string[] {
  const known = Object.entries(ranges).filter(([, cidr]) => !Token.isUnresolved(cidr));
  return known.flatMap(([name, cidr], index) =>
    known
      .slice(index + 1)
      .filter(([, other]) => overlaps(cidr, other))
      .map(([otherName, other]) => `${name} "${cidr}" overlaps ${otherName} "${other}". Move one of them.`),
  );
}

/** One of the equal parts of a range, as Terraform's `cidrsubnet`. */
export function subnetOf(cidr: string, extraBits: number, index: number): string {
  const prefix = prefixLength(cidr) + extraBits;
  return `${addressIn(cidr, index * 2 ** (32 - prefix))}/${prefix}`;
}
