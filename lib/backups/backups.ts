import { createHash } from "node:crypto";
import { Construct } from "constructs";
import {
  BACKUP,
  type BackupSettings,
  type BackupTask,
  DEADLINE_MINUTES,
  EXAMPLE_BACKUP,
  SETTINGS_VARIABLE,
  TASK_ANNOTATION,
  TASK_VARIABLE,
  backupSource,
  newestCopy,
  stagingKey,
} from "../contracts/backups";
import type { Snapshots } from "../control-plane/snapshots";
import type { IControlPlane } from "../control-plane/types";
import { refuse } from "../core/errors";
import { AwsEnvironment } from "../core/stack";
import { json } from "../core/terraform";
import type { IBackupStore } from "../host/types";
import type { IGrantable } from "../identity/policy";
import type { Keeper } from "../keeper/keeper";
import { hostAccess } from "../workloads/host-api";
import type { HostNamespace } from "../workloads/host-namespace";
import { CronJob, Job, type JobProps } from "../workloads/jobs";
import type { BackupsPlan } from "./plan";
import { BackupStore } from "./store";

export interface BackupsProps extends BackupsPlan {
  readonly namespace: HostNamespace;
  readonly controlPlane: Pick<IControlPlane, "snapshots" | "ready">;
  readonly keeper: Keeper;
  /** Where a bucket of the cluster's own goes. It is the nodes' region, which stays when the host changes. */
  readonly region: string;
}

/** A cluster's scheduled backups, and the restore that it may start from. */
export class Backups extends Construct {
  public readonly schedule: CronJob;
  private readonly store: IBackupStore;
  private readonly snapshots: Snapshots;
  private readonly settings: BackupSettings;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: BackupsProps,
  ) {
    super(scope, id);
    const { namespace, region, intervalMinutes, restoreFrom } = props;
    const store = (this.store = props.store ?? new BackupStore(this, "store", { region }, namespace.name));
    this.snapshots = props.controlPlane.snapshots(this);
    const { extension, restoreCommand, hostRules, readsStagedCopy, settings: engine } = this.snapshots;
    const location = { bucketName: store.bucketName, region: store.region ?? namespace.host.region };
    this.settings = { version: 2, cluster: namespace.name, store: location, extension, restoreCommand, engine };

    const hostToken = hostRules.length > 0;
    this.schedule = new CronJob(this, "schedule", {
      ...this.pod(BACKUP, { action: "save" }),
      schedule: cron(intervalMinutes, namespace.name),
      hostToken,
      dependsOn: [...props.controlPlane.ready, ...(hostToken ? hostAccess(this, namespace, BACKUP, hostRules) : [])],
    });
    this.grant(this.schedule.role, "write", `${namespace.name}/*`, newestCopy(namespace.name, extension));
    // S3 makes the copy of the newest, and reads the original in the name of whoever asks.
    this.grant(
      this.schedule.role,
      "read",
      `${namespace.name}/*`,
      ...(readsStagedCopy ? [stagingKey(namespace.name)] : []),
    );
    props.keeper.addChore("backups", { intervalMinutes }, [this.schedule.resource]);

    if (restoreFrom !== undefined) this.startFrom(scope, restoreFrom);
  }

  private startFrom(cluster: Construct, backup: string): void {
    const { extension } = this.snapshots;
    const firstStart = this.snapshots.firstStart();
    const source = backupSource(backup, extension);
    refuse(cluster, [
      source !== undefined &&
        source !== this.settings.cluster &&
        !this.props.store &&
        `restoreFrom is a backup of ${source}, and the host has no backupStore to find it in. Give the host one.`,
      source === undefined &&
        `restoreFrom is "${backup}". Give a name from \`virtual-clusters backup --list\` that ends in ${extension}, like "${EXAMPLE_BACKUP}".`,
    ]);
    const job = new Job(this, "restore", {
      ...this.pod("restore", { action: "load", backup }),
      dependsOn: [firstStart.storage],
    });
    this.grant(job.role, "read", backup);
    firstStart.serveAfter(job.resource);
  }

  private pod(name: string, task: BackupTask): JobProps {
    const { command, mounts } = this.snapshots;
    const container = this.props.keeper.program.container(command, null, { name: BACKUP, busy: true, mounts });
    const env = {
      [SETTINGS_VARIABLE]: json(this.settings),
      [TASK_VARIABLE]: { field: `metadata.annotations['${TASK_ANNOTATION}']` },
    };
    return {
      namespace: this.props.namespace,
      name,
      aws: true,
      deadlineMinutes: DEADLINE_MINUTES,
      annotations: { [TASK_ANNOTATION]: json(task) },
      containers: [{ ...container, env }],
      // Each run reads the program anew, so a new one restarts nothing.
      volumes: {
        program: { ...this.props.keeper.program.volumes.program, revision: undefined },
        ...this.snapshots.volumes,
      },
    };
  }

  private grant(grantee: IGrantable, access: "read" | "write", ...keys: string[]): void {
    const aws = AwsEnvironment.of(this);
    const { bucketName, kmsKeyArn } = this.store;
    grantee.addToPolicy({
      actions: access === "read" ? ["s3:GetObject"] : ["s3:PutObject", "s3:AbortMultipartUpload"],
      resources: keys.map((key) => aws.arn("s3", `${bucketName}/${key}`, { region: "", account: "" })),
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

/** Each cluster has an offset of its own, so that a host's backups do not all start at once. */
function cron(minutes: number, cluster: string): string {
  const offset = createHash("sha256").update(cluster).digest().readUInt32BE() % minutes;
  if (minutes < 60) return `${offset}-59/${minutes} * * * *`;
  return `${offset % 60} ${Math.floor(offset / 60)}-23/${minutes / 60} * * *`;
}
