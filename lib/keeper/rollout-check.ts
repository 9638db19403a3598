import { DataKubernetesConfigMapV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1";
import { Construct } from "constructs";
import { ROLLOUT_CONFIG_MAP, type RolloutWaitSettings } from "../contracts/keeper-settings";
import { SERVICE_ACCOUNT_FOLDER } from "../contracts/names";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import type { HostNamespace } from "../workloads/host-namespace";
import { podTemplate } from "../workloads/pod-template";
import type { Deployment } from "../workloads/replicated";
import type { KeeperProgram } from "./program";

interface RolloutCheckProps {
  readonly namespace: HostNamespace;
  readonly deployment: Deployment;
  readonly program: KeeperProgram;
  readonly revision: string;
}

/**
 * Makes a deploy fail in the keeper's own words. Of a Deployment that is not ready, Terraform would say only that,
 * and after ten minutes. So a Job waits until the keeper has succeeded or given up, and Terraform then reads which.
 */
export class RolloutCheck extends Construct {
  public readonly resource: DataKubernetesConfigMapV1;

  constructor(scope: Construct, id: string, { namespace, deployment, program, revision }: RolloutCheckProps) {
    super(scope, id);
    deployment.resource.waitForRollout = false;

    const settings: RolloutWaitSettings = {
      clusterName: namespace.name,
      hostTokenFolder: SERVICE_ACCOUNT_FOLDER,
      revision,
    };
    const pod = {
      containers: [program.container("await-rollout", settings, { name: "wait" })],
      volumes: { program: program.volumes.program },
      hostToken: true,
    };
    // With the keeper's labels, its network policies let the pod reach the host's API.
    const { metadata, spec } = podTemplate(pod, namespace.tenancy, deployment.labels, deployment.serviceAccountName);
    // A new revision is a new command, for which Terraform replaces the Job.
    const wait = namespace.add(
      this,
      "wait",
      {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name: ROLLOUT_CONFIG_MAP },
        spec: { template: { metadata, spec: { ...spec, restartPolicy: "OnFailure" } } },
      },
      { waitForCompletion: true, timeouts: { create: "10m" }, dependsOn: [deployment.resource] },
    );

    const problem = expr`try(self.data.problem, "")`;
    const passed = expr`${problem} == "" || try(self.data.revision, "") != ${revision}`;
    this.resource = new DataKubernetesConfigMapV1(this, "result", {
      provider: namespace.host.kubernetes,
      metadata: { name: ROLLOUT_CONFIG_MAP, namespace: namespace.reference },
      dependsOn: [wait],
      lifecycle: {
        postcondition: [planCheck(scope, passed, `the cluster is not as declared.\n\n${problem}`)],
      },
    });
  }
}
