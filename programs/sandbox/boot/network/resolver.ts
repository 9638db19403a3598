import { renameSync, writeFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { join } from "node:path";
import type { Workspace } from "../../runtime";
import { toolPath } from "../../tools/install";
import type { Enclosure } from "../enclosure";
import { writeTree } from "../file-tree";

/** An address, or another name, by DNS name. */
export type Names = Readonly<Record<string, string>>;

/** A DNS server on every address of one network namespace: CoreDNS, as the authority for the whole tree. */
export class Resolver {
  private serial = 0;
  private records?: string;

  private constructor(private readonly zoneFile: string) {
    this.serve({});
  }

  public static async start(workspace: Workspace, enclosure: Enclosure, namespace?: string): Promise<Resolver> {
    const name = `dns-${namespace ?? "internet"}`;
    const folder = join(workspace.folder, name);
    writeTree(folder, { Corefile: `. {\n  file ${join(folder, "zone")} {\n    reload 250ms\n  }\n}\n` });
    const resolver = new Resolver(join(folder, "zone"));
    const command = [await toolPath("coredns"), "-quiet", "-conf", join(folder, "Corefile")];
    workspace.processes.start(name, enclosure.command(command, namespace));
    return resolver;
  }

  public serve(names: Names): void {
    const records = Object.entries(names)
      .map(([name, value]) => (isIPv4(value) ? `${name}. A ${value}\n` : `${name}. CNAME ${value}.\n`))
      .join("");
    if (records === this.records) return;
    this.records = records;
    // Nothing is cached for longer than a second, not even that a name does not exist.
    const authority = `$TTL 1\n. SOA dns.sandbox.test. dns.sandbox.test. ${++this.serial} 1 1 1 1\n`;
    writeFileSync(`${this.zoneFile}.new`, authority + records);
    renameSync(`${this.zoneFile}.new`, this.zoneFile);
  }
}
