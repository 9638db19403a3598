/** Where backups go: a `BackupStore`, or these facts about one that another app deploys. */
export interface IBackupStore {
  readonly bucketName: string;
  /** @default - the host's */
  readonly region?: string;
  /** The customer key that the bucket encrypts with, if it has one. */
  readonly kmsKeyArn?: string;
}
