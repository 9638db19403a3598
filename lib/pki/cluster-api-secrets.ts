import type { Construct } from "constructs";
import type { KeyPair } from "../contracts/certificates";
import { refuse, requireLiterals } from "../core/errors";
import type { SuppliedKeys } from "./supplied";
import type { IPkiHost } from "./types";

type Suffix = NonNullable<ClusterApiSecrets["only"]>[number];
const SUFFIXES: readonly Suffix[] = ["ca", "etcd", "proxy", "sa"];

/** Secrets on the host as Cluster API lays them out: `<name>-ca`, `-etcd`, `-proxy` and `-sa`. */
export interface ClusterApiSecrets {
  /** The namespace that they are in. */
  readonly namespace: string;
  /** What their names begin with. */
  readonly name: string;
  /**
   * Those that you have. The others' keys are generated.
   * @default - all four
   */
  readonly only?: readonly ("ca" | "etcd" | "proxy" | "sa")[];
}

export function readClusterApiSecrets(scope: Construct, host: IPkiHost, options: ClusterApiSecrets): SuppliedKeys {
  const { namespace, name, only = SUFFIXES } = options;
  requireLiterals(scope, { only });
  refuse(scope, [
    !namespace && "namespace is empty. Give the namespace on the host that the Secrets are in.",
    !name && 'name is empty. Give what the Secrets\' names begin with, like "payments" for payments-ca.',
    only.length === 0 && "only is empty. Name the Secrets that you have, or use Certificates.generated().",
  ]);
  const read = (suffix: Suffix): KeyPair | undefined => {
    if (!only.includes(suffix)) return undefined;
    const problem =
      `the Secret ${namespace}/${name}-${suffix} is missing, or lacks tls.crt or tls.key. ` +
      'Create it, or list those that you have in "only".';
    return host.readKeyPair(scope, `${suffix}-source`, { namespace, name: `${name}-${suffix}` }, problem);
  };
  return { cluster: read("ca"), etcd: read("etcd"), proxy: read("proxy"), serviceAccountKey: read("sa")?.key };
}
