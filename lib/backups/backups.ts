import { createHash } from "node:crypto";
import { TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { BACKUP, type BackupSettings, DEADLINE_MINUTES, EXAMPLE_BACKUP, SETTINGS_VARIABLE, type Task, backupTime, stagingKey } from "../contracts/backups";
import type { Snapshots } from "../control-plane/snapshots";
import type { IControlPlane } from "../control-plane/types";
import { ConfigError, refuse, requireLiterals } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { json } from "../core/terraform";
import type { IBackupStore } from "../host/types";
import type { IGrantable } from "../identity/policy";
import type { Keeper } from "../keeper/keeper";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import { hostAccess } from "../workloads/host-api";
import type { HostNamespace } from "../workloads/host-namespace";
import { CronJob, Job, type JobProps } from "../workloads/jobs";
import type { Container } from "../workloads/pod-template";
import { BackupStore, storeProblems } from "./store";

export interface BackupOptions {
  /**
   * How often the cluster is backed up, if its host names a `backupStore`: minutes that divide an hour, or whole hours
   * that divide a day.
   * @default 60
   */
  readonly backupIntervalMinutes?: number;
  /**
   * The backup that a new cluster starts from, as `virtual-clusters backup --list` names it. It is loaded once, before
   * the API starts, and never over existing data.
   * @default - the cluster starts empty
   */
  readonly restoreFrom?: string;
}

export interface BackupsProps extends BackupOptions {
  readonly namespace: HostNamespace;
  readonly controlPlane: IControlPlane;
  readonly keeper: Keeper;
}

/** A cluster's scheduled backups, and the restore that it may start from. */
export class Backups extends Construct {
  /** Gives `undefined` on a host that names no store. */
  public static ifStored(scope: Construct, id: string, props: BackupsProps): Backups | undefined {
    const { backupStore } = props.namespace.host;
    if (backupStore) return new Backups(scope, id, props, backupStore);
    refuse(
      scope,
      (["backupIntervalMinutes", "restoreFrom"] as const).map(
        (prop) => props[prop] !== undefined && `${prop} is given, but the host has no backupStore. Give the host one.`,
      ),
    );
    return undefined;
  }

  public readonly schedule: CronJob;
  private readonly snapshots: Snapshots;
  private readonly settings: BackupSettings;

  private constructor(
    scope: Construct,
    id: string,
    private readonly props: BackupsProps,
    private readonly store: IBackupStore,
  ) {
    super(scope, id);
    const { namespace, restoreFrom, backupIntervalMinutes: intervalMinutes = 60 } = props;
    requireLiterals(scope, { backupIntervalMinutes: intervalMinutes, restoreFrom });
    refuse(scope, [
      ...storeProblems(store).map((problem) => problem && `the host's backupStore is wrong: ${problem}`),
      !store.bucketName && "the host's backupStore has no bucketName. Give a BackupStore, or the name of its bucket.",
      store instanceof BackupStore &&
        TerraformStack.of(store) === TerraformStack.of(this) &&
        `the host's backupStore is "${store.node.path}", in the cluster's own stack, and could not outlive it. Move it to a stack of its own.`,
      !isEven(intervalMinutes) &&
        `backupIntervalMinutes is ${intervalMinutes}. Give minutes that divide an hour, like 15, or whole hours that divide a day, like 360.`,
    ]);

    this.snapshots = props.controlPlane.snapshots(this);
    const { extension, restoreCommand, hostRules, settings: engine } = this.snapshots;
    const location = { bucketName: store.bucketName, region: store.region ?? namespace.host.region };
    this.settings = { version: 1, cluster: namespace.name, store: location, extension, restoreCommand, engine };

    this.schedule = new CronJob(this, "schedule", {
      ...this.pod(BACKUP, ["save"]),
      schedule: cron(intervalMinutes, namespace.name),
      hostToken: hostRules !== undefined,
      dependsOn: [...props.controlPlane.ready, ...(hostRules ? hostAccess(this, namespace, BACKUP, hostRules) : [])],
    });
    this.grant(this.schedule.role, "write", `${namespace.name}/*`);
    if (!restoreCommand) this.grant(this.schedule.role, "read", stagingKey(namespace.name));
    props.keeper.addChore("backups", { intervalMinutes }, [this.schedule.resource]);

    if (restoreFrom !== undefined) this.startFrom(scope, restoreFrom);
  }

  private startFrom(cluster: Construct, backup: string): void {
    const { firstStart, extension } = this.snapshots;
    if (!firstStart) {
      throw new ConfigError(
        cluster,
        "restoreFrom is given, but this engine restores only into a running cluster. Deploy without it, then run `virtual-clusters restore`.",
      );
    }
    refuse(cluster, [
      !(backupTime(backup) && backup.endsWith(extension)) &&
        `restoreFrom is "${backup}". Give a name from \`virtual-clusters backup --list\` that ends in ${extension}, like "${EXAMPLE_BACKUP}".`,
    ]);
    firstStart.prepareWith(this.container("prepare", ["prepare", backup]), this.program);
    const job = new Job(this, "restore", { ...this.pod("restore", ["load", backup]), dependsOn: [firstStart.storage] });
    this.grant(job.role, "read", backup);
    firstStart.serveAfter(job.resource);
  }

  /** Each run reads the program anew, so a new one restarts nothing. */
  private get program(): Record<string, SecretOrConfigMap> {
    return { program: { ...this.props.keeper.program.volumes.program, revision: undefined } };
  }

  private pod(name: string, task: Task): JobProps {
    const container = this.container(BACKUP, task, this.snapshots.mounts);
    return {
      namespace: this.props.namespace,
      name,
      aws: true,
      deadlineMinutes: DEADLINE_MINUTES,
      containers: [{ ...container, env: { [SETTINGS_VARIABLE]: json(this.settings) } }],
      volumes: { ...this.program, ...this.snapshots.volumes },
    };
  }

  private container(name: string, task: Task, mounts?: Container["mounts"]): Container {
    return this.props.keeper.program.container(name, [this.snapshots.command, ...task], { busy: true, mounts });
  }

  private grant(grantee: IGrantable, access: "read" | "write", keys: string): void {
    const aws = AwsEnvironment.of(this);
    const { bucketName, kmsKeyArn } = this.store;
    grantee.addToPolicy({
      actions: access === "read" ? ["s3:GetObject"] : ["s3:PutObject", "s3:AbortMultipartUpload"],
      resources: [aws.arn("s3", `${bucketName}/${keys}`, { region: "", account: "" })],
    });
    if (!kmsKeyArn) return;
    grantee.addToPolicy({
      // S3 decrypts the parts of an upload to join them.
      actions: access === "read" ? ["kms:Decrypt"] : ["kms:Decrypt", "kms:GenerateDataKey"],
      resources: [kmsKeyArn],
      conditions: { StringLike: { "kms:ViaService": `s3.${this.settings.store.region}.*` } },
    });
  }
}

/** Whether cron can keep that interval from one day to the next. */
function isEven(minutes: number): boolean {
  return (
    Number.isInteger(minutes) && minutes > 0 && (60 % minutes === 0 || (minutes % 60 === 0 && 1440 % minutes === 0))
  );
}

/** Each cluster has an offset of its own, so that a host's backups do not all start at once. */
function cron(minutes: number, cluster: string): string {
  const offset = createHash("sha256").update(cluster).digest().readUInt32BE() % minutes;
  if (minutes < 60) return `${offset}-59/${minutes} * * * *`;
  return `${offset % 60} ${Math.floor(offset / 60)}-23/${minutes / 60} * * *`;
}
