import {
  BACKUP,
  type BackupSettings,
  type BackupTask,
  DEADLINE_MINUTES,
  SETTINGS_VARIABLE,
  TASK_ANNOTATION,
} from "../../../lib/contracts/backups";
import type { LiveObject } from "../../shared/kube-api";
import { type Kubectl, waitFor } from "./kubectl";

const ACTION_LABEL = "virtual-clusters/task";

interface Container {
  readonly env: readonly { readonly name: string; readonly value?: string }[];
}

interface CronJob extends LiveObject {
  readonly spec: {
    jobTemplate: {
      spec: { template: { metadata: { annotations?: object }; spec: { containers: readonly [Container] } } };
    };
  };
}

interface Job {
  readonly status: { conditions?: { type: string; status: string; message?: string }[] };
}

interface Pod extends LiveObject {
  readonly status: { containerStatuses?: { state: { terminated?: { exitCode: number; message?: string } } }[] };
}

/** A cluster's CronJob. It knows the store, and its pod has all that a backup or a restore needs. */
export class BackupCronJob {
  public static async of(host: Kubectl): Promise<BackupCronJob> {
    const cronJob = await host.get<CronJob>("cronjob", BACKUP);
    if (cronJob) return new BackupCronJob(host, cronJob);
    throw new Error(
      (await host.get("namespace", host.name))
        ? `${host.name} has no backup schedule on the host. Deploy it again.`
        : `The host has no cluster ${host.name}. Check the name and --context.`,
    );
  }

  public readonly settings: BackupSettings;

  private constructor(
    private readonly host: Kubectl,
    private readonly cronJob: CronJob,
  ) {
    const [{ env }] = cronJob.spec.jobTemplate.spec.template.spec.containers;
    this.settings = JSON.parse(env.find(({ name }) => name === SETTINGS_VARIABLE)?.value ?? "{}") as BackupSettings;
    if (!(this.settings.version <= 2))
      throw new Error(`${host.name} was deployed by a newer release. Use its command.`);
  }

  /** Runs the pod with a task, and gives what it reports. Once started, it goes on without this process. */
  public async run(task: BackupTask): Promise<string> {
    if (this.settings.version === 1 && task.action !== "save") {
      throw new Error(
        `${this.host.name} was deployed by release 0.1. Deploy it with this one first, or use that release's command.`,
      );
    }
    const job = await this.host.create(this.job(task));
    const { type, message } = await waitFor(`the Job ${job}`, DEADLINE_MINUTES + 1, async () => {
      const current = await this.host.get<Job>("job", job);
      if (!current) throw new Error(`The Job ${job} was deleted.`);
      return current.status.conditions?.find(
        ({ type, status }) => status === "True" && /^(Complete|Failed)$/.test(type),
      );
    });
    const pods = await this.host.list<Pod>("pods", `job-name=${job}`);
    const reports = pods
      .toSorted((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp))
      .flatMap(({ status }) => status.containerStatuses?.[0]?.state.terminated ?? []);
    const report = reports.findLast(({ exitCode }) => (exitCode === 0) === (type === "Complete"))?.message?.trim();
    if (type === "Complete" && report) return report;
    throw new Error(report || `The Job ${job} left no report. ${message ?? ""}`);
  }

  /** A control plane that has moved must not go on backing up its old data as the newest. */
  public async suspend(suspend: boolean): Promise<void> {
    await this.host.kubectl(["patch", "cronjob", BACKUP, `--patch=${JSON.stringify({ spec: { suspend } })}`]);
  }

  /** Ends every run of a task, and waits until its pods are gone. */
  public async cancel(action: BackupTask["action"]): Promise<void> {
    await this.host.kubectl(["delete", "jobs", `--selector=${ACTION_LABEL}=${action}`, "--cascade=foreground"]);
  }

  private job(task: BackupTask): object {
    const { action: name } = task;
    const { spec } = this.cronJob.spec.jobTemplate;
    const owner = { apiVersion: "batch/v1", kind: "CronJob", name: BACKUP, uid: this.cronJob.metadata.uid };
    return {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: {
        generateName: `${name}-`,
        labels: { [ACTION_LABEL]: name },
        // The CronJob then counts it as its last success, which `status` shows.
        ownerReferences: name === "save" ? [{ ...owner, controller: true }] : undefined,
      },
      spec: {
        ...spec,
        // Someone is waiting to hear of a failure. Only a restore that has begun is worth another try.
        ...(name !== "overwrite" && { backoffLimit: 0 }),
        ttlSecondsAfterFinished: 86400,
        template: {
          metadata: {
            ...spec.template.metadata,
            annotations: { ...spec.template.metadata.annotations, [TASK_ANNOTATION]: JSON.stringify(task) },
          },
          // A deadline of its own also lets the pod past the quota of a paused control plane.
          spec: { ...spec.template.spec, activeDeadlineSeconds: DEADLINE_MINUTES * 60 },
        },
      },
    };
  }
}
