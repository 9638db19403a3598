import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { refuse, requireLiterals } from "../core/errors";
import type { IBackupStore } from "../host/types";
import { BackupStore, storeProblems } from "./store";

export interface BackupsPlan {
  /** The host's, if it has one. */
  readonly store?: IBackupStore;
  readonly intervalMinutes: number;
  readonly restoreFrom?: string;
}

interface BackupChoices {
  readonly backupIntervalMinutes?: number;
  readonly restoreFrom?: string;
}

export function planBackups(scope: Construct, store: IBackupStore | undefined, choices: BackupChoices): BackupsPlan {
  const { restoreFrom, backupIntervalMinutes: intervalMinutes = 60 } = choices;
  requireLiterals(scope, { backupIntervalMinutes: intervalMinutes, restoreFrom });
  refuse(scope, [
    ...(store ? hostStoreProblems(scope, store) : []),
    !isEven(intervalMinutes) &&
      `backupIntervalMinutes is ${intervalMinutes}. Give minutes that divide an hour, like 15, or whole hours that divide a day, like 360.`,
  ]);
  return { store, intervalMinutes, restoreFrom };
}

function hostStoreProblems(scope: Construct, store: IBackupStore): (string | false)[] {
  return [
    ...storeProblems(store).map((problem) => problem && `the host's backupStore is wrong: ${problem}`),
    !store.bucketName && "the host's backupStore has no bucketName. Give a BackupStore, or the name of its bucket.",
    store instanceof BackupStore &&
      TerraformStack.of(store) === TerraformStack.of(scope) &&
      `the host's backupStore is "${store.node.path}", in the cluster's own stack, and could not outlive it. Move it to a stack of its own.`,
  ];
}

/** Whether cron can keep that interval from one day to the next. */
function isEven(minutes: number): boolean {
  return (
    Number.isInteger(minutes) && minutes > 0 && (60 % minutes === 0 || (minutes % 60 === 0 && 1440 % minutes === 0))
  );
}
