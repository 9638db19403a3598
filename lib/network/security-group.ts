import { SecurityGroup as SecurityGroupResource } from "@cdktf/provider-aws/lib/security-group";
import { VpcSecurityGroupEgressRule } from "@cdktf/provider-aws/lib/vpc-security-group-egress-rule";
import {
  VpcSecurityGroupIngressRule,
  type VpcSecurityGroupIngressRuleConfig,
} from "@cdktf/provider-aws/lib/vpc-security-group-ingress-rule";
import { type ITerraformDependable, TerraformIterator } from "cdktf";
import { Construct } from "constructs";
import { checkArguments } from "../core/check-arguments";
import { hasToken, integerProblem, refuse, requireLiterals } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { text, textMap } from "../core/terraform";
import { cidrProblem, cidrProblems } from "./cidr";
import type { Port } from "./ports";

const DESCRIPTION = /^[\w .:/()#,@[\]+=&;{}!$*-]{1,255}$/;

/** A `SecurityGroup`, or the id of one that exists. */
export interface ISecurityGroup {
  /** Its id. */
  readonly securityGroupId: string;
}

/** The other end of a flow: a security group, an IPv4 range, ranges that are known at plan, or a prefix list. */
export type Peer =
  ISecurityGroup | { readonly cidr: string } | { readonly cidrs: string[] } | { readonly prefixListId: string };

/** The settings of a `SecurityGroup`. */
export interface SecurityGroupProps {
  /** The VPC that it is in, such as a `Network`. */
  readonly network: {
    /** The VPC's id. */
    readonly vpcId: string;
    /** Its region. */
    readonly region: string;
  };
  /** AWS replaces a group whose description changes. */
  readonly description: string;
  /**
   * Tags for the group.
   * @default - only its name
   */
  readonly tags?: Readonly<Record<string, string>>;
}

/**
 * A security group that lets nothing in or out until told to. Each rule is a resource of its own, so Terraform leaves
 * alone the rules that Kubernetes controllers add.
 */
export class SecurityGroup extends Construct implements ISecurityGroup {
  /** The resource, for what the props lack. */
  public readonly resource: SecurityGroupResource;
  /** Its id. */
  public readonly securityGroupId: string;
  /** The rules so far. */
  public readonly rules: ITerraformDependable[] = [];
  private readonly region: string;

  constructor(scope: Construct, id: string, props: SecurityGroupProps) {
    super(scope, id);
    checkArguments(this, "SecurityGroup", props);
    const { description, tags = {} } = props;
    requireLiterals(this, { tags });
    refuse(this, [
      !hasToken(description) &&
        !DESCRIPTION.test(description) &&
        `description "${description}" is not one that EC2 takes. Use 1 to 255 of a-z, A-Z, 0-9, space and ._-:/()#,@[]+=&;{}!$*`,
    ]);
    const name = uniqueName(this, NAME_LIMITS.kubernetes);
    this.region = props.network.region;
    this.resource = new SecurityGroupResource(this, "group", {
      region: this.region,
      vpcId: props.network.vpcId,
      name,
      description: text(description),
      tags: { Name: name, ...textMap(tags) },
    });
    this.securityGroupId = this.resource.id;
  }

  /** Lets a flow in. The name, in letters, digits and dashes, is the rule's id and its description. */
  public allowFrom(name: string, peer: Peer, port: Port): void {
    checkArguments(this, "SecurityGroup.allowFrom", name, peer, port);
    this.rules.push(new VpcSecurityGroupIngressRule(this, `in-${name}`, this.rule(name, peer, port)));
  }

  /** Lets a flow out. The name, in letters, digits and dashes, is the rule's id and its description. */
  public allowTo(name: string, peer: Peer, port: Port): void {
    checkArguments(this, "SecurityGroup.allowTo", name, peer, port);
    this.rules.push(new VpcSecurityGroupEgressRule(this, `out-${name}`, this.rule(name, peer, port)));
  }

  private rule(description: string, peer: Peer, port: Port): VpcSecurityGroupIngressRuleConfig {
    const rule = `the rule "${description}"`;
    refuse(this, [
      !/^[\w-]+$/.test(description) && `${rule} needs a name of letters, digits and dashes.`,
      "cidr" in peer && cidrProblem(`${rule}: cidr`, peer.cidr),
      ...("cidrs" in peer ? cidrProblems(`${rule}: cidrs`, peer.cidrs) : []),
      ...portProblems(rule, port),
    ]);
    return {
      region: this.region,
      securityGroupId: this.securityGroupId,
      description,
      ...peerArguments(peer),
      ...(port.protocol === "all"
        ? { ipProtocol: "-1" }
        : { ipProtocol: port.protocol, fromPort: port.port, toPort: port.toPort ?? port.port }),
    };
  }
}

export function portProblems(name: string, range: Port): (string | false)[] {
  if (range.protocol === "all") return [];
  const { port = Number.NaN, toPort } = range;
  return [
    integerProblem(`${name}: port`, port, 0, 65_535),
    integerProblem(`${name}: toPort`, toPort, hasToken(port) ? 0 : port, 65_535),
  ];
}

function peerArguments(peer: Peer): Partial<VpcSecurityGroupIngressRuleConfig> {
  if ("securityGroupId" in peer) return { referencedSecurityGroupId: peer.securityGroupId };
  if ("prefixListId" in peer) return { prefixListId: peer.prefixListId };
  if ("cidr" in peer) return { cidrIpv4: peer.cidr };
  // Keyed by range, so that a reordered list changes no rule.
  const forEach = TerraformIterator.fromList(peer.cidrs);
  return { forEach, cidrIpv4: forEach.value };
}
