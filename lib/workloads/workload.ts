import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { IPodTemplateSpec } from "kubernetes-models/v1";
import type { Role } from "../identity/role";
import type { KubernetesResource } from "../kubernetes/resource";
import { type AwsIdentity, awsIdentity } from "./aws-identity";
import type { HostNamespace } from "./host-namespace";
import { type Container, type Pod, type Volume, isSecretOrConfigMap, podTemplate } from "./pod-template";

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

/** Pods in a cluster's namespace on the host. */
export abstract class Workload extends Construct {
  public abstract readonly resource: KubernetesResource;
  public readonly labels: Record<string, string>;
  /** The pods' own service account, if they talk to AWS or to the host. It is a reference. */
  public readonly serviceAccountName?: string;
  public readonly identity?: AwsIdentity;
  protected readonly template: Required<IPodTemplateSpec>;
  /** All that the pods need first. */
  protected readonly dependsOn: ITerraformDependable[];

  constructor(scope: Construct, id: string, props: WorkloadProps) {
    super(scope, id);
    const { namespace, name } = props;
    this.labels = podLabels(name);
    let pod: Pod = props;
    this.dependsOn = [namespace.isolation, ...(props.dependsOn ?? [])];
    if (props.aws || props.hostToken) {
      this.serviceAccountName = namespace.add(this, "account", {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { name },
        automountServiceAccountToken: false,
      }).nameReference;
    }
    if (props.aws) {
      const { env, folder, volume, egress, ready } = (this.identity = awsIdentity(this, namespace, name));
      pod = withVolume(pod, "aws", folder, volume, env);
      const policy = { podSelector: { matchLabels: this.labels }, policyTypes: ["Egress" as const], egress };
      this.dependsOn.push(...ready, namespace.addNetworkPolicy(this, `${name}-aws`, policy));
    }
    this.template = podTemplate(pod, namespace.tenancy, this.labels, this.serviceAccountName);
    this.dependsOn.push(...makers(pod.volumes));
  }

  /** The pods' IAM role. Only a workload made with `aws` has one. */
  public get role(): Role {
    if (!this.identity) throw new Error(`${this.node.path} was made without aws, so it has no role.`);
    return this.identity.role;
  }
}

function withVolume(pod: Pod, name: string, path: string, volume: Volume, env: Container["env"]): Pod {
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

function makers(volumes: Pod["volumes"] = {}): ITerraformDependable[] {
  return Object.values(volumes).flatMap((volume) =>
    isSecretOrConfigMap(volume) && volume.resource ? [volume.resource] : [],
  );
}
