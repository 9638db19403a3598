import { addressIn, networkOf, withPrefix } from "../../../../lib/contracts/ipv4";
import { LOAD_BALANCER_PREFIX, MIRROR_NAME, SERVICES_ADDRESS } from "../addresses";
import type { Cloud, Scope } from "../aws/cloud";
import { endpointServices, loadBalancers, networking, zones } from "../aws/inventory";
import type { Enclosure } from "../enclosure";
import { internetRuleset, vpcRuleset } from "./firewall";
import { type Adapter, Link } from "./link";
import type { Names } from "./resolver";
import type { Router } from "./router";
import { type Guest, planVpc, reachesService } from "./vpc-plan";

/** A network outside AWS, with a route to the internet and no DHCP. */
export interface Site {
  /** The router's address with its prefix length, such as "192.168.10.1/24". */
  readonly gateway: string;
  /** Addresses on which DNS queries are answered. */
  readonly nameservers?: readonly string[];
  /** A VPC to which it is joined, as by a VPN. Security groups apply. */
  readonly vpcId?: string;
}

/** A place in a subnet. */
export interface Attachment {
  readonly link: Link;
  /** With its prefix length. */
  readonly address: string;
  readonly gateway: string;
  readonly resolver: string;
  reaches(service: string): Promise<boolean>;
  release(): void;
}

interface Vpc {
  readonly scope?: Scope;
  readonly router: Promise<Router>;
  readonly guests: Set<Guest>;
  readonly sites: Set<string>;
}

/** Makes packets follow what the emulator describes. Only a VPC that has a guest gets a router. */
export class Networks {
  private readonly vpcs = new Map<string, Vpc>();
  private readonly balancerAddresses = new Map<string, string>();
  private readonly publicNames: Record<string, string> = { [MIRROR_NAME]: SERVICES_ADDRESS };
  private visitors = 0;
  private updating: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly enclosure: Enclosure,
    private readonly internet: Router,
    private readonly cloud: Cloud,
  ) {}

  /** Gives a guest a place in its subnet. Without an address, it gets an odd one from the subnet's end. */
  public async attach(wanted: Omit<Guest, "address"> & { address?: string }, adapter?: Adapter): Promise<Attachment> {
    const { scope, vpcId, vpcCidr, cidr } = await this.findSubnet((subnetId) => subnetId === wanted.subnetId);
    const vpc = this.vpc(vpcId, scope);
    const guest = { ...wanted, address: wanted.address ?? addressIn(cidr, -3 - 2 * this.visitors++) };
    vpc.guests.add(guest);
    const [gateway, resolver] = [addressIn(cidr, 1), addressIn(vpcCidr, 2)];
    const router = await vpc.router;
    await router.claim([resolver]);
    const link = new Link(this.enclosure, await router.segment(withPrefix(gateway, cidr)), adapter);
    await this.update();
    return {
      link,
      address: withPrefix(guest.address, cidr),
      gateway,
      resolver,
      reaches: async (service) =>
        reachesService(vpcId, await this.cloud.remember("ec2", scope, networking), guest, service),
      release: () => vpc.guests.delete(guest),
    };
  }

  public async attachToSite({ gateway, nameservers = [], vpcId }: Site, adapter?: Adapter): Promise<Link> {
    const scope = vpcId ? (await this.findSubnet((_, owner) => owner === vpcId)).scope : undefined;
    const vpc = this.vpc(vpcId ?? "outside", scope);
    vpc.sites.add(networkOf(gateway));
    const router = await vpc.router;
    await router.claim(nameservers);
    const link = new Link(this.enclosure, await router.segment(gateway), adapter);
    await this.update();
    return link;
  }

  /** Gives a name on the internet an address of its own. */
  public async publish(name: string): Promise<string> {
    const address = (this.publicNames[name] = this.addressOf(name));
    await this.update();
    return address;
  }

  /** Brings every router up to date. */
  public update(): Promise<void> {
    const update = this.updating.then(() => this.configure());
    this.updating = update.catch(() => undefined);
    return update;
  }

  private async configure(): Promise<void> {
    const { cloud } = this;
    const described = await cloud.everywhere("elasticloadbalancing", loadBalancers);
    const balancers = described.map((balancer) => ({ ...balancer, address: this.addressOf(balancer.arn) }));
    const allZones = await cloud.everywhere("route53", zones);
    const namesIn = (vpcId: string): Names =>
      Object.assign(
        Object.fromEntries(balancers.map(({ dnsName, address }) => [dnsName, address])),
        this.publicNames,
        ...allZones.filter(({ vpcIds }) => vpcIds.length === 0 || vpcIds.includes(vpcId)).map(({ names }) => names),
      );
    const listeners = balancers.flatMap(({ address, source, listeners }) =>
      listeners.map((rest) => ({ address, source, ...rest })),
    );
    await this.internet.configure(internetRuleset(listeners), namesIn("none"));
    if (this.vpcs.size === 0) return;

    const behind = new Map<string, string>();
    for (const { ServiceName = "", NetworkLoadBalancerArns } of await cloud.everywhere("ec2", endpointServices))
      behind.set(ServiceName, this.addressOf(NetworkLoadBalancerArns?.[0] ?? ServiceName));
    for (const [vpcId, { scope, router, guests, sites }] of this.vpcs) {
      const facts = scope ? await cloud.remember("ec2", scope, networking) : NO_NETWORKING;
      const { rules, names } = planVpc(vpcId, facts, [...guests], behind);
      const internal = (own: boolean): string[] =>
        balancers.filter((one) => one.internal && own === (one.vpcId === vpcId)).map(({ address }) => address);
      const online = [...rules.online, ...sites];
      const ruleset = vpcRuleset({ ...rules, online, ownBalancers: internal(true), foreignBalancers: internal(false) });
      await (await router).claim(rules.endpoints.map(({ address }) => address));
      await (await router).configure(ruleset, { ...namesIn(vpcId), ...names });
    }
  }

  private vpc(id: string, scope?: Scope): Vpc {
    const vpc = this.vpcs.get(id) ?? { scope, router: this.internet.branch(), guests: new Set(), sites: new Set() };
    this.vpcs.set(id, vpc);
    return vpc;
  }

  private addressOf(balancer: string): string {
    const addresses = this.balancerAddresses;
    const address = addresses.get(balancer) ?? `${LOAD_BALANCER_PREFIX}.${addresses.size + 1}`;
    addresses.set(balancer, address);
    return address;
  }

  private async findSubnet(
    isWanted: (subnetId?: string, vpcId?: string) => boolean,
  ): Promise<{ scope: Scope; vpcId: string; vpcCidr: string; cidr: string }> {
    for (const scope of this.cloud.scopes) {
      const { vpcs, subnets } = await this.cloud.remember("ec2", scope, networking);
      const subnet = subnets.find(({ SubnetId, VpcId }) => isWanted(SubnetId, VpcId));
      const vpc = vpcs.find(({ VpcId }) => VpcId === subnet?.VpcId);
      if (vpc) return { scope, vpcId: vpc.VpcId ?? "", vpcCidr: vpc.CidrBlock ?? "", cidr: subnet?.CidrBlock ?? "" };
    }
    throw new Error("No emulated account has such a subnet or VPC.");
  }
}

const NO_NETWORKING = { vpcs: [], subnets: [], routeTables: [], groups: [], endpoints: [] };
