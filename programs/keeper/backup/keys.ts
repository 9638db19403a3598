/** The keys that backups and restores treat apart. */
import { ALL_KEYS, type KeyRange, withPrefix } from "../../shared/etcd/client";

/** Restores keep their record in etcd itself, so that it changes in one transaction with the data and is lost with it. */
export const MARKS = "/virtual-clusters/";

/** Exists from a restore's first write to its last. Its revision says which process may write. */
export const UNFINISHED = `${MARKS}restoring`;

/** Exists for good once that backup was restored. */
export function restored(backup: string): string {
  return `${MARKS}restored/${backup}`;
}

/** Keys that belong to the running cluster. A restore neither deletes them nor takes them from the backup. */
export const NEVER_RESTORED = [
  MARKS,
  // The API server's note of a revision, which means nothing in another history.
  "compact_rev_key",
  // The API server adds its CAs to those that it finds here, so the old ones would stay trusted.
  "/registry/configmaps/kube-system/extension-apiserver-authentication",
  "/registry/secrets/kube-system/bootstrap-token-",
];
/** The same, if the cluster has nodes: a kubelet registers only when it starts, so one whose Node is gone is lost. */
export const NODES = "/registry/minions/";
export const OF_NODES = [NODES, "/registry/csinodes/", "/registry/leases/kube-node-lease/"];

/** The ranges between some prefixes, none of which starts another. */
export function allBut(prefixes: readonly string[]): KeyRange[] {
  let [start] = ALL_KEYS;
  const gaps = prefixes.toSorted().map((prefix): KeyRange => {
    const gap = [start, prefix] as const;
    [, start] = withPrefix(prefix);
    return gap;
  });
  return [...gaps, [start, ALL_KEYS[1]]];
}
