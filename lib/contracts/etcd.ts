/** What the nested engine, its etcd members' first container, the keeper and `restore` agree on. */

/** The name of the StatefulSet, and the start of its pods' names. */
export const ETCD = "etcd";

/** The ConfigMap on the host that outlives every volume. Its keys are those of `EtcdHistory`. */
export const HISTORY_CONFIG_MAP = "etcd-history";

export interface EtcdHistory {
  /** "true" once the keeper has seen etcd serve. No member then starts a new, empty etcd. */
  readonly hasData?: string;
  /** Set by a restore that starts etcd anew. A volume of another generation is set aside. */
  readonly generation?: string;
}

/** In the message with which a member's first container fails, when it may not start. */
export const NO_DATA = "has no data";

export interface EtcdMember {
  readonly name: string;
  readonly clientUrl: string;
  readonly peerUrl: string;
}

export interface EtcdAccess {
  /** Every member that there can be, in order, whether or not the cluster has that many. */
  readonly members: readonly EtcdMember[];
  /** The paths of PEM files. */
  readonly tls: { readonly certificate: string; readonly key: string; readonly ca: string };
}

/** What programs/etcd-member is told. */
export interface MemberSettings extends EtcdAccess {
  readonly dataFolder: string;
  /** The file that it writes for etcd. */
  readonly configFile: string;
  /** Where `HISTORY_CONFIG_MAP` is mounted. */
  readonly historyFolder: string;
  /** Whether a backup is about to be loaded into a new etcd. */
  readonly startsFromBackup: boolean;
  /** The part of etcd's configuration that is the same for every member and every start. */
  readonly config: object;
}
