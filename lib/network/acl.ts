/**
 * The rules of a tier's network ACL. An ACL takes the first rule that matches and remembers no connection, so the
 * user's rules stand between two sets of ours: what a cluster needs inside the VPC, which none of theirs can deny,
 * and the way out with its replies, which they can.
 */
import type { NetworkAclEgress, NetworkAclIngress } from "@cdktf/provider-aws/lib/network-acl";
import type { IConstruct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import { cidrProblem } from "./cidr";
import { ANYWHERE, NODE_PORTS, type Port } from "./ports";
import { portProblems } from "./security-group";

/** One rule of a network ACL. */
export type AclRule = Port & {
  readonly action: "allow" | "deny";
  /** The other end: the source of what comes in, the destination of what goes out. */
  readonly cidr: string;
};

/** Rules in order: the first that matches decides. Ports are those that a packet goes to. */
export interface AclOptions {
  /**
   * Rules for what comes in.
   * @default - only what a cluster needs, and replies
   */
  readonly inbound?: readonly AclRule[];
  /**
   * Rules for what goes out.
   * @default - only what a cluster needs, HTTPS, and replies
   */
  readonly outbound?: readonly AclRule[];
}

/** AWS's limit for each direction. The default quota is half of it. */
const MAX_RULES = 40;

const HTTPS: Port = { protocol: "tcp", port: 443 };
/** The API and Konnectivity. */
const CONTROL_PLANE: Port[] = [HTTPS, { protocol: "tcp", port: 8132 }];
/** Linux picks a connection's own port from here. */
const NODE_REPLIES: Port = { protocol: "tcp", port: 32_768, toPort: 65_535 };
/** Masquerading, as pods' traffic gets, picks from all of these. */
const REPLIES = (["tcp", "udp"] as const).map((protocol): Port => ({ protocol, port: 1024, toPort: 65_535 }));
/** Without ICMP's "fragmentation needed", large packets vanish on a path with a smaller MTU. */
const PATH_MTU = { ruleNo: 1, action: "allow", protocol: "1", icmpType: 3, icmpCode: 4, fromPort: 0, toPort: 0 };

export function planAcl(
  scope: IConstruct,
  { vpcCidr, hasGateways }: { readonly vpcCidr: string; readonly hasGateways: boolean },
  { inbound = [], outbound = [] }: AclOptions,
): { ingress: NetworkAclIngress[]; egress: NetworkAclEgress[] } {
  requireLiterals(scope, { "acl.inbound": inbound, "acl.outbound": outbound });
  const allow = (cidr: string, ports: Port[]): AclRule[] => ports.map((port) => ({ ...port, cidr, action: "allow" }));
  const between = [...Object.values(NODE_PORTS), NODE_REPLIES];

  const direction = (name: string, first: Port[], given: readonly AclRule[], last: Port[]): NetworkAclIngress[] => {
    const room = MAX_RULES - 1 - first.length - last.length;
    refuse(scope, [
      given.length > room && `acl.${name} has ${given.length} rules, and there is room for ${room}. Merge some.`,
      ...given.flatMap((rule, index) => [
        cidrProblem(`acl.${name}[${index}].cidr`, rule.cidr),
        ...portProblems(`acl.${name}[${index}]`, rule),
      ]),
    ]);
    return [
      { ...PATH_MTU, cidrBlock: ANYWHERE.cidr },
      ...numbered(10, allow(vpcCidr, first)),
      ...numbered(100, given),
      ...numbered(1000, allow(ANYWHERE.cidr, last)),
    ];
  };
  return {
    ingress: direction("inbound", hasGateways ? [...between, ...CONTROL_PLANE] : between, inbound, REPLIES),
    egress: direction("outbound", [...between, ...CONTROL_PLANE], outbound, [HTTPS, ...REPLIES]),
  };
}

function numbered(start: number, rules: readonly AclRule[]): NetworkAclIngress[] {
  return rules.map((rule, index) => ({
    ruleNo: start + index,
    action: rule.action,
    cidrBlock: rule.cidr,
    ...(rule.protocol === "all"
      ? { protocol: "-1", fromPort: 0, toPort: 0 }
      : { protocol: rule.protocol, fromPort: rule.port, toPort: rule.toPort ?? rule.port }),
  }));
}
