/** A node's own nameservers and search domains. */
import type { IConstruct } from "constructs";
import { type CloudFile, SETTINGS_FOLDER } from "../contracts/cloud-init";
import { hasToken, refuse, unknownLengthProblem } from "../core/errors";
import { isAddress } from "../network/cidr";
import type { NodeOptions } from "./node-options";

const DOMAIN = /^(?=.{1,253}$)\w([\w-]*\w)?(\.\w([\w-]*\w)?)*$/;
/** The most that the C library and the kubelet use. */
const MAX_NAMESERVERS = 3;

/** A node's own DNS settings. */
export interface ResolverOptions {
  /**
   * Up to three addresses, which take the place of DHCP's. They must resolve the endpoint's name.
   * @default - DHCP's
   */
  readonly nameservers?: readonly string[];
  /**
   * The domains in which short names are looked up. Pods get them too, after the cluster's.
   * @default - DHCP's
   */
  readonly searchDomains?: readonly string[];
}

export function resolverProblems(
  { nameservers = [], searchDomains = [] }: ResolverOptions,
  at = "",
): (string | false)[] {
  const unknown =
    unknownLengthProblem(`${at}nameservers`, nameservers) || unknownLengthProblem(`${at}searchDomains`, searchDomains);
  if (unknown) return [unknown];
  return [
    nameservers.length > MAX_NAMESERVERS &&
      `${at}nameservers has ${nameservers.length} addresses, and Linux uses ${MAX_NAMESERVERS}. Remove some.`,
    ...nameservers.map((it) => !hasToken(it) && !isAddress(it) && `${at}nameservers has "${it}". Give an IP address.`),
    ...searchDomains.map(
      (it) => !hasToken(it) && !DOMAIN.test(it) && `${at}searchDomains has "${it}". Write it like "corp.example.org".`,
    ),
  ];
}

/** An instance's options with its resolver set, in systemd-resolved for the node and in a file for its pods. */
export function withResolver<T extends NodeOptions & ResolverOptions>(scope: IConstruct, options: T): T {
  const { nameservers = [], searchDomains = [], cloudConfig } = options;
  if (nameservers.length + searchDomains.length === 0) return options;
  refuse(scope, [
    unknownLengthProblem("beside nameservers or searchDomains, cloudConfig.write_files", cloudConfig?.write_files),
    unknownLengthProblem("beside nameservers or searchDomains, cloudConfig.runcmd", cloudConfig?.runcmd),
  ]);

  // `~.` sends every name to these servers. resolved's own file for pods would still list DHCP's beside them.
  const domains = nameservers.length > 0 ? [...searchDomains, "~."] : searchDomains;
  const files: CloudFile[] = [
    {
      path: "/etc/systemd/resolved.conf.d/virtual-clusters.conf",
      content: `[Resolve]\nDNS=${nameservers.join(" ")}\nDomains=${domains.join(" ")}\n`,
    },
  ];
  const resolvConf = nameservers.length > 0 ? `${SETTINGS_FOLDER}/resolv.conf` : undefined;
  if (resolvConf) {
    const search = searchDomains.length > 0 ? `search ${searchDomains.join(" ")}\n` : "";
    files.push({ path: resolvConf, content: nameservers.map((it) => `nameserver ${it}\n`).join("") + search });
  }
  return {
    ...options,
    kubelet: { resolvConf, ...options.kubelet },
    cloudConfig: {
      ...cloudConfig,
      write_files: [...files, ...(cloudConfig?.write_files ?? [])],
      runcmd: [["systemctl", "restart", "systemd-resolved"], ...(cloudConfig?.runcmd ?? [])],
    },
  };
}
