import { Lb } from "@cdktf/provider-aws/lib/lb";
import { Route53Record } from "@cdktf/provider-aws/lib/route53-record";
import { type ITerraformDependable, Token } from "cdktf";
import { Construct } from "constructs";
import type { PrivateLinkTarget } from "../contracts/handoff";
import { DNS_NAME } from "../contracts/names";
import { CLUSTER_TAG } from "../contracts/tags";
import { checkArguments } from "../core/check-arguments";
import { refuse } from "../core/errors";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { checkTags } from "../core/tags";
import { textMap } from "../core/terraform";
import type { LoadBalancerSubnets } from "../host/types";
import { cidrProblems } from "../network/cidr";
import { type Peer, SecurityGroup } from "../network/security-group";
import type { INetwork } from "../network/types";
import type { HostNamespace } from "../workloads/host-namespace";
import { EndpointService } from "./endpoint-service";
import { PodTargets } from "./pod-targets";
import { PrivateLink } from "./private-link";
import type { EndpointRoute, Listener } from "./types";

/** It tells a name in a zone from an address, and from a single word. */
const TOP_LEVEL_DOMAIN = /\.[a-z][^.]*$/;

/** Who can reach an endpoint, and under what name. */
export interface EndpointOptions {
  /**
   * Keeps the load balancer off the internet. Nodes then reach it over PrivateLink, which is billed hourly.
   * @default false
   */
  readonly internal?: boolean;
  /**
   * The IPv4 ranges that may connect, beside the cluster's own NAT addresses and PrivateLink.
   * @default - anyone; for an internal endpoint, the host's VPC
   */
  readonly allowedCidrs?: string[];
  /**
   * A name for the API in a Route 53 zone of this account. It is in the certificate and in kubeconfigs.
   * @default - the load balancer's own name
   */
  readonly domain?: {
    /** The hosted zone that gets the record. */
    readonly zoneId: string;
    /** The whole name, like `api.example.org`. */
    readonly name: string;
  };
  /**
   * Tags for the load balancer.
   * @default - none
   */
  readonly tags?: Readonly<Record<string, string>>;
}

/** What an `Endpoint` that stands alone is made from. */
export interface EndpointProps extends EndpointOptions {
  /** Where the control plane's pods run. */
  readonly namespace: HostNamespace;
}

/** A network load balancer in the host's VPC that passes TLS through to a control plane's pods. */
export class Endpoint extends Construct {
  /** The name that people use. */
  public readonly hostname: string;
  /** `https://` and the hostname. */
  public readonly url: string;
  /** Whether it is off the internet. */
  public readonly internal: boolean;
  /** Every name that it answers under, for the control plane's certificate. */
  public readonly certificateNames: readonly string[];
  /** The only zones whose pods it can send to. */
  public readonly zoneNames: string[];
  /** The name under PrivateLink. It is in the certificate from the start, so that sharing later reissues nothing. */
  public readonly privateHostname: string;
  /** The resource, for what the props lack. */
  public readonly loadBalancer: Lb;
  /** The load balancer's group, which holds the allow-list. */
  public readonly securityGroup: SecurityGroup;
  private readonly subnets: LoadBalancerSubnets;
  private readonly clients = new Map<string, Peer>();
  private readonly ports: number[] = [];
  private endpointService?: EndpointService;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: EndpointProps,
  ) {
    super(scope, id);
    checkArguments(this, "Endpoint", props);
    checkTags(this, props.tags);
    const { namespace, internal = false, allowedCidrs, domain } = props;
    const { host } = namespace;
    refuse(this, [
      ...cidrProblems("allowedCidrs", allowedCidrs),
      Token.isUnresolved(props.tags) &&
        "tags must have keys known at synth. Give an object; its values may be variables.",
      domain !== undefined &&
        !Token.isUnresolved(domain.name) &&
        !(DNS_NAME.test(domain.name) && TOP_LEVEL_DOMAIN.test(domain.name)) &&
        `domain.name "${domain.name}" is not a DNS name. Write it in lower case with no final dot, like "api.example.org".`,
    ]);

    this.internal = internal;
    this.subnets = host.loadBalancerSubnets(internal ? "private" : "public");
    this.zoneNames = this.subnets.zoneNames;
    // A load balancer that is made without a security group can never get one.
    this.securityGroup = new SecurityGroup(this, "security", {
      network: host,
      description: "Endpoint of a control plane",
    });
    this.loadBalancer = new Lb(this, "load-balancer", {
      region: host.region,
      name: uniqueName(this, NAME_LIMITS.loadBalancer),
      loadBalancerType: "network",
      internal,
      subnets: this.subnets.ids,
      securityGroups: [this.securityGroup.securityGroupId],
      enableCrossZoneLoadBalancing: true,
      // PrivateLink traffic shows the client's own address, from a VPC that we know nothing of. Its gate is the
      // endpoint service's list of accounts.
      enforceSecurityGroupInboundRulesOnPrivateLinkTraffic: "off",
      tags: { ...textMap(props.tags ?? {}), [CLUSTER_TAG]: namespace.name },
    });
    const { dnsName, zoneId } = this.loadBalancer;
    if (domain) {
      const alias = { name: dnsName, zoneId, evaluateTargetHealth: false };
      new Route53Record(this, "record", { zoneId: domain.zoneId, name: domain.name, type: "A", alias });
    }

    this.hostname = domain?.name ?? dnsName;
    this.url = `https://${this.hostname}`;
    this.privateHostname = `api.${namespace.name}.virtual-clusters.internal`;
    this.certificateNames = [dnsName, this.privateHostname, ...(domain ? [domain.name] : [])];
    this.clients.set("clients", { cidrs: allowedCidrs ?? (internal ? host.vpcCidrs : ["0.0.0.0/0"]) });
  }

  /**
   * The name under which all nodes reach it, unless some come over PrivateLink. Read it at synth.
   * @internal
   */
  public get commonHostname(): string | undefined {
    return this.internal || this.endpointService ? undefined : this.loadBalancer.dnsName;
  }

  /** Passes a port's TCP through to pods. Start them after what this returns. */
  public addListener(name: string, listener: Listener): readonly ITerraformDependable[] {
    checkArguments(this, "Endpoint.addListener", name, listener);
    const { namespace } = this.props;
    this.ports.push(listener.port);
    for (const [client, peer] of this.clients) this.admit(client, peer, listener.port);
    // Health checks obey this rule too.
    this.securityGroup.allowTo(
      name,
      { cidrs: namespace.host.vpcCidrs },
      { protocol: "tcp", port: listener.targetPort },
    );
    const targets = new PodTargets(this, name, {
      ...listener,
      namespace,
      loadBalancerArn: this.loadBalancer.arn,
      securityGroupId: this.securityGroup.securityGroupId,
      sourceCidrs: this.subnets.cidrs,
    });
    return [...targets.ready, ...this.securityGroup.rules];
  }

  /** Adds a peer to the allow-list, on every port. */
  public allowFrom(name: string, peer: Peer): void {
    checkArguments(this, "Endpoint.allowFrom", name, peer);
    this.clients.set(name, peer);
    for (const port of this.ports) this.admit(name, peer, port);
  }

  /** What a `PrivateLink` needs, for a network of that account and region. It makes the endpoint's service. */
  public shareWith(consumer: {
    /**
     * The account that may connect.
     * @default - only the endpoint's own
     */
    readonly account?: string;
    /** The region that it connects from. */
    readonly region: string;
  }): PrivateLinkTarget {
    checkArguments(this, "Endpoint.shareWith", consumer);
    this.service.allowRegion(consumer.region);
    if (consumer.account !== undefined) this.service.allowAccount(consumer.account);
    return this.service.target;
  }

  /** The endpoint's PrivateLink service, made when first asked for. */
  private get service(): EndpointService {
    return (this.endpointService ??= new EndpointService(this, "service", {
      loadBalancerArn: this.loadBalancer.arn,
      region: this.props.namespace.host.region,
      zoneIds: this.subnets.zoneIds,
      hostname: this.privateHostname,
      ports: this.ports,
    }));
  }

  /**
   * Opens a way from nodes in a network of this account, once the listeners are added: over the internet from the
   * network's NAT addresses or, where either end is private, over PrivateLink.
   * @internal
   */
  public connect(name: string, network: INetwork): EndpointRoute {
    const { natAddresses } = network;
    if (this.internal || natAddresses?.length === 0) {
      return new PrivateLink(this, `${name}-link`, { network, target: this.shareWith({ region: network.region }) });
    }
    if (this.props.allowedCidrs) {
      refuse(this, [
        natAddresses === undefined &&
          "allowedCidrs would lock the nodes out, because the addresses that they come from are not known. " +
            "Give natAddresses to Network.fromAttributes.",
      ]);
      natAddresses?.forEach((address, i) => this.allowFrom(`${name}-nat-${i + 1}`, { cidr: `${address}/32` }));
    }
    const kind = this.props.allowedCidrs ? "allowList" : "internet";
    // Not the domain, so that adding or changing one replaces no node.
    return { kind, hostname: this.loadBalancer.dnsName, ready: [...this.securityGroup.rules] };
  }

  private admit(name: string, peer: Peer, port: number): void {
    this.securityGroup.allowFrom(`${name}-${port}`, peer, { protocol: "tcp", port });
  }
}
