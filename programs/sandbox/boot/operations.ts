import { mkdtempSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { Images, KubernetesVersion } from "../../../lib/contracts/versions";
import { asset } from "./assets";
import type { Cloud, RecordedCall } from "./aws/cloud";
import type { ImageChoice, Instances } from "./aws/instances";
import type { Enclosure } from "./enclosure";
import { writeTree } from "./file-tree";
import type { HostMachines } from "./host/nodes";
import type { Fleet, MachineImage } from "./machine/fleet";
import { type NoCloudSeed, seedFiles } from "./machine/seed";
import type { Adapter } from "./network/link";
import type { Networks, Site } from "./network/networks";
import { splice } from "./splice";

/** A machine outside AWS: it has no DHCP, no metadata service and no role. */
export interface OwnMachine extends NoCloudSeed {
  readonly name: string;
  readonly userData: string;
  readonly site: Site;
  readonly adapter?: Adapter;
  /** @default - the one with the node software of the default Kubernetes version */
  readonly image?: MachineImage;
}

interface Parts {
  readonly folder: string;
  readonly enclosure: Enclosure;
  readonly cloud: Cloud;
  readonly fleet: Fleet;
  readonly networks: Networks;
  readonly instances: Instances;
  readonly hostNodes: HostMachines;
}

/** What can be asked of a booted sandbox over its control socket. Arguments and results are JSON. */
export class Operations {
  constructor(private readonly parts: Parts) {}

  /** Every machine that there has been. An instance's has its id as its name; the host's are `host-1` and so on. */
  public machines(): { name: string; state: "running" | "off" }[] {
    return this.parts.fleet.all.map(({ name, state }) => ({ name, state }));
  }

  public console(machine: string): string {
    return this.parts.fleet.get(machine).console;
  }

  /** What to put before a command to run it on a machine, as root. */
  public commandPrefix(machine: string): string[] {
    return this.parts.fleet.get(machine).command([]);
  }

  /** Loads nftables rules on a machine, to rehearse a fault of the network. */
  public filter(machine: string, ruleset: string): Promise<void> {
    return this.parts.fleet.get(machine).filter(ruleset);
  }

  public reboot(machine: string): Promise<void> {
    return this.parts.fleet.get(machine).reboot();
  }

  public async startMachine({ name, site, adapter, image, ...seed }: OwnMachine): Promise<void> {
    const link = await this.parts.networks.attachToSite(site, adapter);
    await this.parts.fleet.start({ name, link, files: seedFiles(seed) }, image);
  }

  /** Adds a node to the host, in the next of three zones, and gives its name. */
  public addHostNode(): Promise<string> {
    return this.parts.hostNodes.add();
  }

  /** What pods and instances have asked of AWS as a role, in order. */
  public callsOf(roleArn: string): RecordedCall[] {
    return this.parts.cloud.calls.get(roleArn) ?? [];
  }

  /** The folder that holds a machine image's node software, at its paths on a machine. */
  public nodeSoftware(version: KubernetesVersion): Promise<string> {
    return this.parts.fleet.software(version);
  }

  public chooseMachineImage(choice: ImageChoice): void {
    this.parts.instances.choices.push(choice);
  }

  /**
   * Adds another Kubernetes version's container images now, rather than when a pod of the host first asks for one.
   * `names` gives some of them other tags, such as those that an earlier release of the library pinned.
   */
  public addKubernetes(version: KubernetesVersion, names?: Partial<Images>): Promise<void> {
    return this.parts.fleet.addKubernetes(version, names);
  }

  /** Puts a server that listens on a Unix socket on the emulated internet. Gives its address there. */
  public async publish(name: string, port: number, socketPath: string): Promise<string> {
    const address = await this.parts.networks.publish(name);
    await this.parts.enclosure.listen(address, port, (socket) => splice(socket, connect(socketPath)));
    return address;
  }

  /** What to put before a command to run it with the routes and DNS of a subnet, and this machine's files. */
  public async workstation(subnetId: string): Promise<string[]> {
    const { folder, enclosure, networks } = this.parts;
    const { link, address, gateway, resolver } = await networks.attach({ subnetId, hasPublicAddress: true });
    await link.connectAs(address, gateway);
    return enterCommand(folder, enclosure.networkPath(link.namespace), resolver);
  }
}

export function enterCommand(folder: string, networkPath: string, resolver: string): string[] {
  const own = mkdtempSync(join(folder, "resolver-"));
  writeTree(own, { "resolv.conf": `nameserver ${resolver}\n` });
  return ["sh", asset("scripts/enter.sh"), networkPath, join(own, "resolv.conf")];
}
