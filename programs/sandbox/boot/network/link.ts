import type { Enclosure } from "../enclosure";

/** A bridge in some network namespace. Without one, it is in the enclosure's own. */
export interface Segment {
  readonly namespace?: string;
  readonly bridge: string;
}

export interface Adapter {
  /** @default "ens5" */
  readonly name?: string;
  readonly mac?: string;
}

let links = 0;

/** A network namespace, and the cable from its one interface to a segment. */
export class Link {
  public readonly namespace: string;
  public readonly mac: string;
  private readonly name: string;

  constructor(
    private readonly enclosure: Enclosure,
    private readonly segment: Segment,
    { name = "ens5", mac }: Adapter = {},
  ) {
    this.namespace = `link${++links}`;
    this.name = name;
    this.mac = mac ?? `02:00:00:00:${links.toString(16).padStart(4, "0").replace(/^../, "$&:")}`;
  }

  public async connect(): Promise<void> {
    const { enclosure, namespace, segment } = this;
    await enclosure.ip([`netns add ${namespace}`]);
    const far = `peer name ${this.name} address ${this.mac} netns ${namespace}`;
    await enclosure.ip([`link add ${namespace} master ${segment.bridge} up type veth ${far}`], segment.namespace);
  }

  /** Connects something that does not configure its own interface. */
  public async connectAs(address: string, gateway: string): Promise<void> {
    await this.connect();
    const commands = ["link set lo up", `link set ${this.name} up`, `address add ${address} dev ${this.name}`];
    await this.enclosure.ip([...commands, `route add default via ${gateway}`], this.namespace);
  }

  public async disconnect(): Promise<void> {
    await this.enclosure.ip(
      [`link delete ${this.namespace}`, `netns delete ${this.namespace}`],
      this.segment.namespace,
    );
  }

  /** What a DHCP lease would tell a machine, as a file for systemd-networkd. */
  public lease(address: string, gateway: string, resolver: string): Record<string, string> {
    const settings = [`Address=${address}`, `Gateway=${gateway}`, `DNS=${resolver}`, "LinkLocalAddressing=no"];
    const unit = ["[Match]", `Name=${this.name}`, "[Network]", ...settings, "IPv6AcceptRA=no", ""];
    return { "/etc/systemd/network/50-lease.network": unit.join("\n") };
  }
}
