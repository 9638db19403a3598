import type { Workspace } from "../../runtime";
import { HOST_PREFIX, LOAD_BALANCER_PREFIX, POD_IDENTITY_ADDRESS, SERVICES_ADDRESS, UPLINK_PREFIX } from "../addresses";
import type { Enclosure } from "../enclosure";
import { Link, type Segment } from "./link";
import { type Names, Resolver } from "./resolver";

/** Where the host cluster's nodes are plugged in. */
export const HOST_SEGMENT: Segment = { bridge: "host" };

/** A network namespace that routes, filters and answers DNS queries: the emulated internet, or one VPC. */
export class Router {
  private readonly segments = new Map<string, Promise<Segment>>();
  private uplinks = 1;

  private constructor(
    private readonly workspace: Workspace,
    private readonly enclosure: Enclosure,
    private readonly resolver: Resolver,
    private readonly namespace?: string,
  ) {}

  /** The enclosure's own namespace, in which the user's command runs too. */
  public static async internet(workspace: Workspace, enclosure: Enclosure): Promise<Router> {
    await enclosure.ip([
      ...bridge("internet", `${SERVICES_ADDRESS}/24`),
      ...bridge(HOST_SEGMENT.bridge, `${HOST_PREFIX}.1/24`),
      `address add ${POD_IDENTITY_ADDRESS} dev lo`,
      // A load balancer with no target refuses connections, as this namespace does on any closed port.
      `route add local ${LOAD_BALANCER_PREFIX}.0/24 dev lo src ${SERVICES_ADDRESS}`,
    ]);
    return Router.start(workspace, enclosure);
  }

  /** A router behind this one. Each has a namespace of its own, so their address ranges may overlap. */
  public async branch(): Promise<Router> {
    const link = new Link(this.enclosure, { bridge: "internet" }, { name: "uplink" });
    await link.connectAs(`${UPLINK_PREFIX}.${++this.uplinks}/24`, SERVICES_ADDRESS);
    return Router.start(this.workspace, this.enclosure, link.namespace);
  }

  private static async start(workspace: Workspace, enclosure: Enclosure, namespace?: string): Promise<Router> {
    await enclosure.run(["sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"], { namespace });
    return new Router(workspace, enclosure, await Resolver.start(workspace, enclosure, namespace), namespace);
  }

  /** The subnet in which this router has the address `gateway`, such as "10.0.0.1/24". */
  public segment(gateway: string): Promise<Segment> {
    const { enclosure, namespace, segments } = this;
    const name = `subnet${segments.size}`;
    const segment =
      segments.get(gateway) ?? enclosure.ip(bridge(name, gateway), namespace).then(() => ({ namespace, bridge: name }));
    segments.set(gateway, segment);
    return segment;
  }

  /** Makes it answer on more addresses, in whichever of its subnets they lie. */
  public async claim(addresses: readonly string[]): Promise<void> {
    const commands = addresses.map((address) => `address replace ${address}/32 dev lo`);
    if (commands.length > 0) await this.enclosure.ip(commands, this.namespace);
  }

  public async configure(ruleset: string, names: Names): Promise<void> {
    this.resolver.serve(names);
    await this.enclosure.nft(ruleset, this.namespace);
  }
}

/** Without an address of its own, a bridge takes that of a port, and so changes it as machines come and go. */
function bridge(name: string, address: string): string[] {
  return [`link add ${name} address 02:00:00:01:00:01 up type bridge`, `address add ${address} dev ${name}`];
}
