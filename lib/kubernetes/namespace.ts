import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { KubernetesObject } from "../contracts/objects";

/** A Secret or ConfigMap in a cluster's namespace on the host, as a pod mounts it. */
export interface SecretOrConfigMap {
  readonly kind: "Secret" | "ConfigMap";
  readonly name: string;
  /** The only keys that the pod may see. @default - all */
  readonly keys?: readonly string[];
  /** Set for what a pod makes, not Terraform: a pod may then start without it. */
  readonly optional?: boolean;
  /** What makes it, if Terraform does. */
  readonly resource?: ITerraformDependable;
  /** Changes with the content. If given, pods that mount it restart on a change. */
  readonly revision?: string;
}

/** A namespace on the host that constructs put things in. Values are text; they may hold tokens. */
export interface INamespace {
  readonly name: string;
  addSecret(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap;
  addConfigMap(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap;
  /** Installs objects that the Kubernetes provider has no type for, as one Helm release of that name. */
  addObjects(scope: Construct, name: string, objects: readonly KubernetesObject[]): ITerraformDependable;
}
