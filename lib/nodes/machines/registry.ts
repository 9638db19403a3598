import type { IConstruct } from "constructs";
import { hasToken, refuse } from "../../core/errors";
import { overlapProblems } from "../../network/cidr";
import { formatAddress, parseSubnetAddress, subnetText } from "./addresses";
import type { Machine } from "./machine";

/** What all of a cluster's machines share, whatever their class: each name and each address is one machine's. */
export class MachineRegistry {
  private readonly owners = new Map<string, string>();
  private readonly admitted = new Set<string>();

  constructor(
    /** The ranges that the cluster routes elsewhere, by name. */
    private readonly reserved: Readonly<Record<string, string>>,
    /** Lets machines in a range and the EC2 nodes reach each other. */
    private readonly open: (name: string, cidr: string) => void,
  ) {}

  public add(machine: Machine): void {
    refuse(machine, [
      this.claim(machine, `the name "${machine.name}"`),
      ...machine.devices.flatMap(({ addresses }) =>
        addresses
          .flatMap((text) => parseSubnetAddress(text) ?? [])
          .flatMap((address) => [
            this.claim(machine, `the address ${formatAddress(address.family, address.value)}`),
            ...(address.family === "ipv4" ? this.overlapProblems(subnetText(address)) : []),
          ]),
      ),
    ]);
  }

  /** Opens to a range once, since AWS refuses a second rule like the first. `name` stands for a range that is a token. */
  public admit(scope: IConstruct, cidr: string, name: string): void {
    if (this.admitted.has(cidr)) return;
    refuse(scope, this.overlapProblems(cidr));
    this.admitted.add(cidr);
    this.open(`machines-${hasToken(cidr) ? name : cidr.replace(/\W/g, "-")}`, cidr);
  }

  private claim(machine: Machine, what: string): string | false {
    const owner = this.owners.get(what);
    this.owners.set(what, owner ?? machine.node.path);
    return owner !== undefined && `${what} belongs to ${owner} already. Choose another.`;
  }

  private overlapProblems(cidr: string): string[] {
    return overlapProblems({ "the subnet": cidr, ...this.reserved });
  }
}
