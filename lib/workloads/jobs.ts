import type { Construct } from "constructs";
import type { IJobSpec } from "kubernetes-models/batch/v1";
import type { IPodTemplateSpec } from "kubernetes-models/v1";
import type { KubernetesResource } from "../kubernetes/resource";
import { runOnce } from "./pod-template";
import { Workload, type WorkloadProps } from "./workload";

export interface JobProps extends WorkloadProps {
  /** How long a run may take, with its retries. */
  readonly deadlineMinutes: number;
}

/** Enough for a new role to reach its pod, and few enough that a failure shows within two minutes. */
const RETRIES = 3;

/** Runs when it is created, and again only if it changes or failed. Terraform waits for it to succeed. */
export class Job extends Workload {
  public readonly resource: KubernetesResource;

  constructor(scope: Construct, id: string, props: JobProps) {
    super(scope, id, props);
    // With a fixed name, a Job that an interrupted deploy made but did not record would block the next.
    const metadata = { generateName: `${props.name}-` };
    const timeout = `${props.deadlineMinutes}m`;
    this.resource = props.namespace.add(
      this,
      "job",
      { apiVersion: "batch/v1", kind: "Job", metadata, spec: jobSpec(this.template, props) },
      { dependsOn: this.dependsOn, waitForCompletion: true, timeouts: { create: timeout, update: timeout } },
    );
  }
}

export interface CronJobProps extends JobProps {
  /** In cron's syntax, in UTC. */
  readonly schedule: string;
}

/** Runs on a schedule, one run at a time. Terraform waits for none of them. */
export class CronJob extends Workload {
  public readonly resource: KubernetesResource;

  constructor(scope: Construct, id: string, props: CronJobProps) {
    super(scope, id, props);
    const { namespace, name, schedule } = props;
    const jobTemplate = { metadata: {}, spec: jobSpec(this.template, props) };
    this.resource = namespace.add(
      this,
      "cron-job",
      {
        apiVersion: "batch/v1",
        kind: "CronJob",
        metadata: { name },
        spec: { schedule, timeZone: "Etc/UTC", concurrencyPolicy: "Forbid", jobTemplate },
      },
      { dependsOn: this.dependsOn },
    );
  }
}

function jobSpec(template: Required<IPodTemplateSpec>, { deadlineMinutes }: JobProps): IJobSpec {
  return { backoffLimit: RETRIES, activeDeadlineSeconds: deadlineMinutes * 60, template: runOnce(template) };
}
