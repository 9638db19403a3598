import { Construct } from "constructs";
import { type MachineSeed, machineNameProblem } from "../../contracts/machine-classes";
import { ConfigError, refuse, requireLiterals, unknownLengthProblem } from "../../core/errors";
import { expr, json } from "../../core/terraform";
import { type NetworkDevice, addressProblems, networkConfig, nodeDevice } from "./devices";

/** What sets one machine apart from its class. */
export interface MachineOptions {
  /**
   * Its place in each address pool, from 1.
   * @default - the number that its name ends in
   */
  readonly slot?: number;
  /**
   * More addresses by device name, each with its prefix. They may be tokens, as from an IPAM provider.
   * @default - only those of its devices' pools
   */
  readonly addresses?: Readonly<Record<string, readonly string[]>>;
  /**
   * By device name. The interface with that MAC address is given the device's name.
   * @default - interfaces are found by name
   */
  readonly macAddresses?: Readonly<Record<string, string>>;
}

export interface MachineProps extends MachineOptions {
  readonly name: string;
  readonly clusterName: string;
  readonly devices: readonly NetworkDevice[];
  readonly userData: string;
}

/** The files that make one machine a node at its first boot. It creates nothing. */
export class Machine extends Construct {
  /** Its host name, and so its node's name. */
  public readonly name: string;
  /** Its class's devices, with its own addresses. */
  public readonly devices: readonly (NetworkDevice & {
    /** Each with its prefix. */
    readonly addresses: readonly string[];
    /** The one that the machine was given. */
    readonly macAddress?: string;
  })[];
  /** NoCloud's `user-data`, the same for all machines of the class. */
  public readonly userData: string;
  /**
   * The other two files, as data.
   * @internal
   */
  public readonly seed: MachineSeed;

  /** @internal */
  constructor(scope: Construct, id: string, props: MachineProps) {
    super(scope, id);
    const { name, addresses = {}, macAddresses = {} } = props;
    requireLiterals(this, { slot: props.slot, addresses, macAddresses });
    const names = props.devices.map((device) => device.name);
    refuse(this, [
      machineNameProblem(name),
      ...Object.keys({ ...addresses, ...macAddresses }).map(
        (device) =>
          !names.includes(device) && `its class has no device "${device}". It has: ${names.join(", ") || "none"}.`,
      ),
      ...Object.entries(addresses).map(([device, list]) => unknownLengthProblem(`addresses.${device}`, list)),
    ]);

    this.name = name;
    this.userData = props.userData;
    this.devices = props.devices.map((device) => ({
      ...device,
      addresses: [
        ...(device.addressPools ?? []).map((pool) => pool.take(this, props.slot ?? this.slotInName())),
        ...(addresses[device.name] ?? []),
      ],
      macAddress: macAddresses[device.name],
    }));
    const main = nodeDevice(this.devices);
    refuse(
      this,
      this.devices.flatMap((device) => addressProblems(device, device === main)),
    );
    this.seed = {
      metaData: { "instance-id": `${props.clusterName}-${name}`, "local-hostname": name },
      networkConfig: names.length > 0 ? networkConfig(this.devices) : undefined,
    };
  }

  /** NoCloud's `meta-data`. */
  public get metaData(): string {
    return json(this.seed.metaData);
  }

  /** NoCloud's `network-config`, unless the class has no devices and leaves the network to the image. */
  public get networkConfig(): string | undefined {
    return this.seed.networkConfig && json(this.seed.networkConfig);
  }

  /** All three, for the `extra_config` of a vSphere virtual machine. */
  public get guestinfo(): Record<string, string> {
    return {
      "guestinfo.metadata": expr`base64encode(${json({ ...this.seed.metaData, network: this.seed.networkConfig })})`,
      "guestinfo.metadata.encoding": "base64",
      "guestinfo.userdata": expr`base64gzip(${this.userData})`,
      "guestinfo.userdata.encoding": "gzip+base64",
    };
  }

  private slotInName(): number {
    const digits = /\d+$/.exec(this.name)?.[0];
    if (digits) return Number(digits);
    throw new ConfigError(this, `it has no place in its address pool. End its name in a number, or give it a slot.`);
  }
}
