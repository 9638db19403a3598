/** Restores keep their record in etcd itself, so that it changes in one transaction with the data and is lost with it. */
export const MARKS = "/virtual-clusters/";

/** Exists from a restore's first write to its last. Its revision says which process may write. */
export const UNFINISHED = `${MARKS}restoring`;

/** Exists for good once that backup was restored. */
export function restored(backup: string): string {
  return `${MARKS}restored/${backup}`;
}
