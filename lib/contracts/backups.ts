/** What the construct, the programs in a cluster's backup pods and the command agree on. */
import type { EtcdAccess } from "./etcd";

/** The name of the CronJob in a cluster's namespace, and of its container. */
export const BACKUP = "backup";
export const SETTINGS_VARIABLE = "BACKUP_SETTINGS";
/** How long a backup or a restore may take. */
export const DEADLINE_MINUTES = 30;

export interface BackupSettings<Engine = unknown> {
  /** The pod of version 1 reads no annotation, and only saves. */
  readonly version: 1 | 2;
  readonly cluster: string;
  readonly store: { readonly bucketName: string; readonly region: string };
  /** How the names of this engine's backups end. */
  readonly extension: string;
  /** The engine's own command for a restore, if it has one. It takes the backup's URL after these words. */
  readonly restoreCommand?: readonly string[];
  readonly engine: Engine;
}

/** What a backup pod is asked to do. */
export type BackupTask =
  | { readonly action: "save" }
  /** Loads a backup into a cluster that has no data yet. */
  | { readonly action: "load"; readonly backup: string }
  /** Tests whether the copy at the cluster's `stagingKey` could replace its data, or replaces it. */
  | { readonly action: "check" | "overwrite"; readonly backup: string };

/** The pod's annotation that holds its task as JSON, and the variable in which Kubernetes hands that to the program. */
export const TASK_ANNOTATION = "virtual-clusters/task";
export const TASK_VARIABLE = "BACKUP_TASK";

export const NOTHING_TO_SAVE = "There is nothing whole to back up";

const BACKUP_NAME = /^[a-z0-9-]+\/(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.[a-z.]+$/;
export const EXAMPLE_BACKUP = "payments-1a2b3c4d/20270102T093000Z.jsonl.gz";

/** A backup's name is its key in the bucket. A cluster's names sort by time. */
export function backupName(cluster: string, time: Date, extension: string): string {
  return `${cluster}/${time.toISOString().replace(/[-:]|\.\d+/g, "")}${extension}`;
}

/** When a backup was begun, or `undefined` if this is not a backup's name. */
export function backupTime(name: string): Date | undefined {
  const time = new Date(name.replace(BACKUP_NAME, "$1-$2-$3T$4:$5:$6Z"));
  return BACKUP_NAME.test(name) && !Number.isNaN(time.getTime()) ? time : undefined;
}

/** The name of the copy of a cluster's newest backup, which never expires. */
export function newestCopy(cluster: string, extension: string): string {
  return `_newest/${cluster}${extension}`;
}

/** The cluster that a backup was taken of, or `undefined` if this is not the name of a backup with that extension. */
export function backupSource(name: string, extension: string): string | undefined {
  if (!name.endsWith(extension)) return undefined;
  return backupTime(name) ? name.split("/")[0] : /^_newest\/([a-z0-9-]+)\.[a-z.]+$/.exec(name)?.[1];
}

/**
 * Where the command puts a copy of the backup that it restores. The cluster may read this key and not write it, so
 * an operator chooses what it sees without a change to its role. No cluster's name starts with an underscore.
 */
export function stagingKey(cluster: string): string {
  return `_restores/${cluster}`;
}

/** The nested engine's part of the settings. */
export interface EtcdSnapshotSettings extends EtcdAccess {
  readonly encryptionFile: string;
  readonly serviceAccountKeyFile: string;
  readonly cluster: { readonly kubernetesVersion: string; readonly podCidr: string; readonly serviceCidr: string };
}

/** The vCluster engine's part of the settings. */
export interface VClusterSnapshotSettings {
  readonly release: string;
}
