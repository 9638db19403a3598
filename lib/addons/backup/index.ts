export type { IBackupStore } from "../../core/backup-store";
export { BackupStore, type BackupStoreProps } from "./store";
export type { BackupOptions, Backups } from "./backups";
