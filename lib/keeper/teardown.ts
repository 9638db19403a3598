import type { Release } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { IN_SERVICE_CONFIG_MAP, type TeardownSettings } from "../contracts/keeper-settings";
import { dependOn } from "../core/ordering";
import type { Manifest } from "../kubernetes/objects";
import type { HostNamespace } from "../workloads/host-namespace";
import { type Pod, podTemplate, runOnce } from "../workloads/pod-template";
import type { Keeper } from "./keeper";
import type { TeardownPlan } from "./plan";

/** Of a hook that fails, Helm and Terraform print only the name. */
const JOB_NAME = "teardown-unfinished--run-virtual-clusters-sweep";
const IN_SERVICE_FOLDER = "/etc/in-service";
/** For the pod to be scheduled and its image pulled. */
const START_SECONDS = 180;

export interface TeardownProps extends TeardownPlan {
  readonly namespace: HostNamespace;
  readonly keeper: Keeper;
}

/** Has a cluster give back what it made in AWS, while its controllers still run. */
export class Teardown extends Construct {
  public readonly release: Release;

  constructor(scope: Construct, id: string, props: TeardownProps) {
    super(scope, id);
    const { namespace, keeper, enabled, timeoutSeconds } = props;
    keeper.addChore("volumeTags", {});
    keeper.addChore("resume", {});

    // The release stays when this is turned off, since removing it is what runs the hook.
    this.release = namespace.addObjects(this, "teardown", enabled ? [hook(props)] : []);
    this.release.timeout = timeoutSeconds + START_SECONDS + 30;
    this.runBeforeRemovalOf([keeper.ready]);

    // Helm runs the hook on any uninstall, as when the release alone is replaced. Only in a destroy has Terraform
    // removed what depends on the release by then, so the hook does nothing while it finds this.
    const note = "Without this ConfigMap, uninstalling the release `teardown` deletes the cluster's volumes.";
    namespace.add(
      this,
      "in-service",
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: IN_SERVICE_CONFIG_MAP }, data: { note } },
      { dependsOn: [this.release] },
    );
  }

  /** Keeps controllers, pools and the like until the cluster has no more use for them. */
  public runBeforeRemovalOf(dependencies: readonly ITerraformDependable[]): void {
    dependOn(this.release, dependencies);
  }
}

function hook({ namespace, keeper, timeoutSeconds }: TeardownProps): Manifest {
  const { program, deployment } = keeper;
  const settings: TeardownSettings = {
    ...keeper.nodeAccount,
    clusterName: namespace.name,
    admin: program.adminFiles,
    inServiceFile: `${IN_SERVICE_FOLDER}/note`,
    timeoutSeconds,
  };
  const aws = deployment.identity!;
  const mounts = { aws: aws.folder, "in-service": IN_SERVICE_FOLDER };
  const container = program.container("teardown", settings, { admin: true, mounts });
  const pod: Pod = {
    containers: [{ ...container, env: aws.env }],
    volumes: {
      program: program.volumes.program,
      // A control plane that never came up may have left none.
      admin: { ...program.volumes.admin, optional: true },
      aws: aws.volume,
      "in-service": { kind: "ConfigMap", name: IN_SERVICE_CONFIG_MAP, optional: true },
    },
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: JOB_NAME, annotations: { "helm.sh/hook": "pre-delete" } },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: timeoutSeconds + START_SECONDS,
      // It runs as the keeper, whose role and network policies it needs.
      template: runOnce(podTemplate(pod, namespace.tenancy, deployment.labels, deployment.serviceAccountName)),
    },
  };
}
