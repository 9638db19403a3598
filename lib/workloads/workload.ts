import { DeploymentV1, type DeploymentV1SpecTemplate } from "@cdktf/provider-kubernetes/lib/deployment-v1";
import type { PersistentVolumeClaimV1Spec } from "@cdktf/provider-kubernetes/lib/persistent-volume-claim-v1";
import { PodDisruptionBudgetV1 } from "@cdktf/provider-kubernetes/lib/pod-disruption-budget-v1";
import { ServiceAccountV1 } from "@cdktf/provider-kubernetes/lib/service-account-v1";
import { StatefulSetV1 } from "@cdktf/provider-kubernetes/lib/stateful-set-v1";
import type { ITerraformDependable, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { RESTARTED_AT, STARTED_WITH } from "../contracts/certificates";
import { dependOn } from "../core/ordering";
import type { Role } from "../identity/role";
import { type AwsIdentity, awsIdentity } from "./aws-identity";
import type { HostNamespace } from "./host-namespace";
import { type Container, type Pod, type Volume, isSecretOrConfigMap, podTemplate } from "./pod-template";

const SET_BY_OTHERS = [
  `metadata[0].annotations["${STARTED_WITH}"]`,
  `spec[0].template[0].metadata[0].annotations["${RESTARTED_AT}"]`,
];
/** Pods are replaced one by one, and a load balancer can take minutes to accept each. */
const TIMEOUTS = { update: "30m" };

export interface WorkloadProps extends Pod {
  readonly namespace: HostNamespace;
  /** The name of the Kubernetes object, and of its service account. */
  readonly name: string;
  /** Whether the pods get an IAM role of their own, and a way out to AWS. @default false */
  readonly aws?: boolean;
  readonly dependsOn?: readonly ITerraformDependable[];
}

export function podLabels(name: string): Record<string, string> {
  return { "app.kubernetes.io/name": name };
}

/** Pods in a cluster's namespace on the host. Terraform waits until they are ready. */
export abstract class Workload extends Construct {
  public abstract readonly resource: TerraformResource;
  public readonly labels: Record<string, string>;
  /** The pods' own service account, if they talk to AWS or to the host. */
  public readonly serviceAccount?: ServiceAccountV1;
  public readonly identity?: AwsIdentity;
  private readonly needs: ITerraformDependable[];
  private pod: Pod;

  constructor(scope: Construct, id: string, props: WorkloadProps) {
    super(scope, id);
    const { namespace, name } = props;
    this.labels = podLabels(name);
    this.pod = props;
    this.needs = [namespace.isolation, ...(props.dependsOn ?? [])];
    if (props.aws || props.hostToken) {
      this.serviceAccount = new ServiceAccountV1(this, "account", {
        ...namespace.place(name),
        automountServiceAccountToken: false,
      });
    }
    if (props.aws) {
      const { env, folder, volume, egress, ready } = (this.identity = awsIdentity(this, namespace, name));
      this.pod = withVolume(this.pod, "aws", folder, volume, env);
      const policy = { podSelector: { matchLabels: this.labels }, policyTypes: ["Egress"], egress };
      this.needs.push(...ready, namespace.addNetworkPolicy(this, `${name}-aws`, policy));
    }
  }

  /** The pods' IAM role. Only a workload made with `aws` has one. */
  public get role(): Role {
    if (!this.identity) throw new Error(`${this.node.path} was made without aws, so it has no role.`);
    return this.identity.role;
  }

  /** Mounts one more volume in every container. */
  public mount(name: string, path: string, volume: Volume): void {
    this.pod = withVolume(this.pod, name, path, volume);
    this.replaceTemplate(this.template());
    dependOn(this.resource, makers([volume]));
  }

  /** Runs one more container, with the volumes that it needs, before the pod's own. */
  public addInitContainer(container: Container, volumes: Pod["volumes"] = {}): void {
    const initContainers = [...(this.pod.initContainers ?? []), container];
    this.pod = { ...this.pod, volumes: { ...this.pod.volumes, ...volumes }, initContainers };
    this.replaceTemplate(this.template());
    dependOn(this.resource, makers(Object.values(volumes)));
  }

  protected abstract replaceTemplate(template: DeploymentV1SpecTemplate): void;

  protected template(): DeploymentV1SpecTemplate {
    return podTemplate(this.pod, this.labels, this.serviceAccount?.metadata.name);
  }

  /** Gives a subclass's resource everything that its pods need first. */
  protected ordered<T extends TerraformResource>(resource: T): T {
    dependOn(resource, [...this.needs, ...makers(Object.values(this.pod.volumes ?? {}))]);
    return resource;
  }
}

export interface ReplicatedProps extends WorkloadProps {
  /** More than one are spread over zones, and the host evicts one at a time. @default 1 */
  readonly replicas?: number;
}

export interface DeploymentProps extends ReplicatedProps {
  /** Ends the old pod before starting the new, for a program that must not run twice. @default false */
  readonly singleton?: boolean;
}

export class Deployment extends Workload {
  public readonly resource: DeploymentV1;

  constructor(scope: Construct, id: string, props: DeploymentProps) {
    const { replicas = 1 } = props;
    super(scope, id, { spread: replicas > 1 ? "preferred" : undefined, ...props });
    limitDisruption(this, props);
    this.resource = this.ordered(
      new DeploymentV1(this, "deployment", {
        ...props.namespace.place(props.name),
        spec: {
          replicas: String(replicas),
          revisionHistoryLimit: 2,
          selector: { matchLabels: this.labels },
          strategy: props.singleton
            ? { type: "Recreate" }
            : { type: "RollingUpdate", rollingUpdate: { maxSurge: "1", maxUnavailable: "0" } },
          template: this.template(),
        },
        timeouts: TIMEOUTS,
        lifecycle: { ignoreChanges: SET_BY_OTHERS },
      }),
    );
  }

  protected replaceTemplate(template: DeploymentV1SpecTemplate): void {
    this.resource.spec.putTemplate(template);
  }
}

export interface StatefulSetProps extends ReplicatedProps {
  /** The first size of each pod's volume, which containers mount as `data`. It outlives the pod and the set. */
  readonly storageGiB: number;
}

/** Needs a headless Service of its own name. */
export class StatefulSet extends Workload {
  public readonly resource: StatefulSetV1;

  constructor(scope: Construct, id: string, props: StatefulSetProps) {
    const { replicas = 1 } = props;
    // A volume keeps its pod in the zone where it first ran, so a bad choice would never mend.
    super(scope, id, { spread: replicas > 1 ? "required" : undefined, ...props });
    limitDisruption(this, props);
    this.resource = this.ordered(
      new StatefulSetV1(this, "stateful-set", {
        ...props.namespace.place(props.name),
        spec: {
          replicas: String(replicas),
          serviceName: props.name,
          podManagementPolicy: "Parallel",
          selector: { matchLabels: this.labels },
          template: this.template(),
          volumeClaimTemplate: [{ metadata: { name: "data" }, spec: claimSpec(props.namespace, props.storageGiB) }],
        },
        timeouts: TIMEOUTS,
        // Kubernetes takes no change to the claims' template.
        lifecycle: { ignoreChanges: [...SET_BY_OTHERS, "spec[0].volume_claim_template"] },
      }),
    );
  }

  protected replaceTemplate(template: DeploymentV1SpecTemplate): void {
    this.resource.spec.putTemplate(template);
  }
}

export function claimSpec({ host }: HostNamespace, storageGiB: number): PersistentVolumeClaimV1Spec {
  return {
    accessModes: ["ReadWriteOnce"],
    storageClassName: host.storageClass,
    resources: { requests: { storage: `${storageGiB}Gi` } },
  };
}

/** A lone pod gets no budget, which would either mean nothing or keep the host from ever draining its node. */
function limitDisruption(workload: Workload, { namespace, name, replicas = 1 }: ReplicatedProps): void {
  if (replicas === 1) return;
  new PodDisruptionBudgetV1(workload, "budget", {
    ...namespace.place(name),
    spec: { maxUnavailable: "1", selector: { matchLabels: workload.labels } },
  });
}

function withVolume(pod: Pod, name: string, path: string, volume: Volume, env: Container["env"] = {}): Pod {
  const extend = (container: Container): Container => ({
    ...container,
    env: { ...env, ...container.env },
    mounts: { ...container.mounts, [name]: path },
  });
  return {
    ...pod,
    volumes: { ...pod.volumes, [name]: volume },
    containers: pod.containers.map(extend),
    initContainers: pod.initContainers?.map(extend),
  };
}

function makers(volumes: readonly Volume[]): ITerraformDependable[] {
  return volumes.flatMap((volume) => (isSecretOrConfigMap(volume) && volume.resource ? [volume.resource] : []));
}
