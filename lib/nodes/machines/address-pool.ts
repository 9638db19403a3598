import { Construct, type IConstruct } from "constructs";
import { checkArguments } from "../../core/check-arguments";
import { ConfigError, refuse, requireLiterals } from "../../core/errors";
import {
  type SubnetAddress,
  formatAddress,
  hostRange,
  isOnLink,
  parseSubnetAddress,
  subnetText,
  valueIn,
} from "./addresses";

/** The addresses of an `AddressPool`. */
export interface AddressPoolProps {
  /** The subnet, in IPv4 or IPv6. */
  readonly cidr: string;
  /** No machine is given it, and devices that draw from the pool route through it. @default - none */
  readonly gateway?: string;
  /**
   * The address of slot 1.
   * @default - the subnet's first address that a machine can have
   */
  readonly first?: string;
  /**
   * The last address that it gives.
   * @default - the subnet's last address that a machine can have
   */
  readonly last?: string;
}

/**
 * Static addresses for machines. A machine's address follows from its slot alone: slot 1 is the first. So the pool
 * needs no memory, and no machine moves when another comes or goes.
 */
export class AddressPool extends Construct {
  /** The router that its machines use, if it has one. */
  public readonly gateway?: string;
  private readonly subnet: SubnetAddress;
  private readonly first: bigint;
  private readonly size: bigint;
  /** The gateway, if it lies among the pool's addresses. */
  private readonly skipped?: bigint;
  private readonly holders = new Map<number, string>();

  constructor(scope: Construct, id: string, props: AddressPoolProps) {
    super(scope, id);
    checkArguments(this, "AddressPool", props);
    const { cidr, gateway } = props;
    requireLiterals(this, { ...props });
    const subnet = parseSubnetAddress(cidr);
    if (!subnet)
      throw new ConfigError(this, `cidr "${cidr}" is not a range. Write it like "192.168.10.0/24" or "fd00:10::/64".`);

    const [lowest, highest] = hostRange(subnet);
    const first = props.first === undefined ? lowest : valueIn(subnet, props.first);
    const last = props.last === undefined ? highest : valueIn(subnet, props.last);
    const outside = (name: "first" | "last", value?: bigint): string | false =>
      (value === undefined || value < lowest || value > highest) &&
      `${name} "${props[name]}" is no address that a machine in ${cidr} can have. Choose one inside it.`;
    refuse(this, [
      subnet.value !== subnet.start &&
        `cidr "${cidr}" does not start at its range's first address. Write "${subnetText(subnet)}".`,
      gateway !== undefined &&
        !isOnLink(subnet, gateway) &&
        `gateway "${gateway}" is outside ${cidr}. Give the router's address in it.`,
      outside("first", first),
      outside("last", last),
      first! > last! && `first "${props.first}" comes after last "${props.last}". Swap them.`,
    ]);

    const router = gateway === undefined ? undefined : valueIn(subnet, gateway);
    this.gateway = gateway;
    this.subnet = subnet;
    this.first = first!;
    this.skipped = router !== undefined && first! <= router && router <= last! ? router : undefined;
    this.size = last! - first! + (this.skipped === undefined ? 1n : 0n);
  }

  /**
   * Gives a slot's address, with its prefix, to one holder only.
   * @internal
   */
  public take(holder: IConstruct, slot: number): string {
    const pool = `the pool ${this.node.path}`;
    refuse(holder, [
      (!Number.isSafeInteger(slot) || slot < 1) && `slot is ${slot}. Give a whole number from 1.`,
      slot > this.size &&
        `${pool} has ${this.size} addresses, and so none for slot ${slot}. Use a free slot, or widen the pool.`,
      this.holders.has(slot) &&
        `slot ${slot} of ${pool} is taken by ${this.holders.get(slot)}. Give this machine another slot.`,
    ]);
    this.holders.set(slot, holder.node.path);
    const plain = this.first + BigInt(slot - 1);
    const value = this.skipped !== undefined && plain >= this.skipped ? plain + 1n : plain;
    return `${formatAddress(this.subnet.family, value)}/${this.subnet.prefix}`;
  }
}
