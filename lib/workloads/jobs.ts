import { CronJobV1 } from "@cdktf/provider-kubernetes/lib/cron-job-v1";
import type { DeploymentV1SpecTemplate } from "@cdktf/provider-kubernetes/lib/deployment-v1";
import { JobV1 } from "@cdktf/provider-kubernetes/lib/job-v1";
import type { Construct } from "constructs";
import { Workload, type WorkloadProps } from "./workload";

export interface JobProps extends WorkloadProps {
  /** How long a run may take, with its retries. */
  readonly deadlineMinutes: number;
}

/** Enough for a new role to reach its pod, and few enough that a failure shows within two minutes. */
const RETRIES = 3;

/** Runs when it is created, and again only if it changes or failed. Terraform waits for it to succeed. */
export class Job extends Workload {
  public readonly resource: JobV1;

  constructor(scope: Construct, id: string, props: JobProps) {
    super(scope, id, props);
    const { provider, metadata } = props.namespace.place(props.name);
    const timeout = `${props.deadlineMinutes}m`;
    this.resource = this.ordered(
      new JobV1(this, "job", {
        provider,
        // With a fixed name, a Job that an interrupted deploy made but did not record would block the next.
        metadata: { generateName: `${metadata.name}-`, namespace: metadata.namespace },
        spec: { ...limits(props), template: once(this.template()) },
        waitForCompletion: true,
        timeouts: { create: timeout, update: timeout },
      }),
    );
  }

  protected replaceTemplate(template: DeploymentV1SpecTemplate): void {
    this.resource.spec.putTemplate(once(template));
  }
}

export interface CronJobProps extends JobProps {
  /** In cron's syntax, in UTC. */
  readonly schedule: string;
}

/** Runs on a schedule, one run at a time. Terraform waits for none of them. */
export class CronJob extends Workload {
  public readonly resource: CronJobV1;

  constructor(scope: Construct, id: string, props: CronJobProps) {
    super(scope, id, props);
    this.resource = this.ordered(
      new CronJobV1(this, "cron-job", {
        ...props.namespace.place(props.name),
        spec: {
          schedule: props.schedule,
          timezone: "Etc/UTC",
          concurrencyPolicy: "Forbid",
          jobTemplate: { metadata: {}, spec: { ...limits(props), template: once(this.template()) } },
        },
      }),
    );
  }

  protected replaceTemplate(template: DeploymentV1SpecTemplate): void {
    this.resource.spec.jobTemplate.spec.putTemplate(once(template));
  }
}

function limits({ deadlineMinutes }: JobProps): { backoffLimit: number; activeDeadlineSeconds: number } {
  return { backoffLimit: RETRIES, activeDeadlineSeconds: deadlineMinutes * 60 };
}

/** Each run reads its volumes afresh, so it needs no mark of their revision. Each try has a pod, which keeps its log. */
function once({ metadata, spec }: DeploymentV1SpecTemplate): DeploymentV1SpecTemplate {
  return { metadata: { labels: metadata.labels }, spec: { ...spec, restartPolicy: "Never" } };
}
