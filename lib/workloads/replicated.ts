/** Workloads that keep running. Terraform waits until their pods are ready. */
import type { Construct } from "constructs";
import type { IDeploymentSpec, IStatefulSetSpec } from "kubernetes-models/apps/v1";
import { RESTARTED_AT, STARTED_WITH } from "../contracts/certificates";
import type { KubernetesResource, ResourceOptions } from "../kubernetes/resource";
import { Workload, type WorkloadProps } from "./workload";

const SET_BY_OTHERS = [
  `metadata[0].annotations["${STARTED_WITH}"]`,
  `spec[0].template[0].metadata[0].annotations["${RESTARTED_AT}"]`,
];
/** Pods are replaced one by one, and a load balancer can take minutes to accept each. */
const timeouts = { update: "30m" };

export interface ReplicatedProps extends WorkloadProps {
  /** More than one are spread over zones, and the host evicts one at a time. @default 1 */
  readonly replicas?: number;
}

export interface DeploymentProps extends ReplicatedProps, Pick<ResourceOptions, "waitForRollout"> {
  /** Ends the old pod before starting the new, for a program that must not run twice. @default false */
  readonly singleton?: boolean;
}

export class Deployment extends Workload {
  public readonly resource: KubernetesResource;

  constructor(scope: Construct, id: string, props: DeploymentProps) {
    const { namespace, name, replicas = 1, waitForRollout } = props;
    super(scope, id, { spread: replicas > 1 ? "preferred" : undefined, ...props });
    limitDisruption(this, props);
    namespace.replicas[name] = replicas;
    const spec: IDeploymentSpec = {
      replicas,
      revisionHistoryLimit: 2,
      selector: { matchLabels: this.labels },
      strategy: props.singleton
        ? { type: "Recreate" }
        : { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      template: this.template,
    };
    this.resource = namespace.add(
      this,
      "deployment",
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec },
      { dependsOn: this.dependsOn, waitForRollout, timeouts, lifecycle: { ignoreChanges: SET_BY_OTHERS } },
    );
  }
}

export interface StatefulSetProps extends ReplicatedProps {
  /** The first size of each pod's volume, which containers mount as `data`. It outlives the pod and the set. */
  readonly storageGiB: number;
}

/** Needs a headless Service of its own name. It starts with one pod, and leaves it to the keeper to reach `replicas`. */
export class StatefulSet extends Workload {
  public readonly resource: KubernetesResource;

  constructor(scope: Construct, id: string, props: StatefulSetProps) {
    const { namespace, name, replicas = 1 } = props;
    // A volume keeps its pod in the zone where it first ran, so a bad choice would never mend.
    super(scope, id, { spread: replicas > 1 ? "required" : undefined, ...props });
    limitDisruption(this, props);
    namespace.replicas[name] = replicas;
    const spec: IStatefulSetSpec = {
      serviceName: name,
      podManagementPolicy: "Parallel",
      selector: { matchLabels: this.labels },
      template: this.template,
      volumeClaimTemplates: [
        {
          metadata: { name: "data" },
          spec: {
            accessModes: ["ReadWriteOnce"],
            storageClassName: namespace.host.storageClass,
            resources: { requests: { storage: `${props.storageGiB}Gi` } },
          },
        },
      ],
    };
    // Kubernetes takes no change to the claims' template.
    const ignoreChanges = [...SET_BY_OTHERS, "spec[0].volume_claim_template"];
    this.resource = namespace.add(
      this,
      "stateful-set",
      { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name }, spec },
      { dependsOn: this.dependsOn, timeouts, lifecycle: { ignoreChanges } },
    );
  }
}

/** A lone pod gets no budget, which would either mean nothing or keep the host from ever draining its node. */
function limitDisruption(workload: Workload, { namespace, name, replicas = 1 }: ReplicatedProps): void {
  if (replicas === 1) return;
  namespace.add(workload, "budget", {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name },
    spec: { maxUnavailable: 1, selector: { matchLabels: workload.labels } },
  });
}
