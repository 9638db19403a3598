/** Kubernetes' own kinds, in the API's shape. Only the types are imported, so none of this is loaded. */
import type {
  IValidatingAdmissionPolicy,
  IValidatingAdmissionPolicyBinding,
} from "kubernetes-models/admissionregistration.k8s.io/v1";
import type { IDaemonSet, IDeployment, IStatefulSet } from "kubernetes-models/apps/v1";
import type { ICronJob, IJob } from "kubernetes-models/batch/v1";
import type { IEndpointSlice } from "kubernetes-models/discovery.k8s.io/v1";
import type { INetworkPolicy } from "kubernetes-models/networking.k8s.io/v1";
import type { IPodDisruptionBudget } from "kubernetes-models/policy/v1";
import type {
  IClusterRole,
  IClusterRoleBinding,
  IRole,
  IRoleBinding,
} from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type { IPriorityClass } from "kubernetes-models/scheduling.k8s.io/v1";
import type { ICSIDriver, IStorageClass } from "kubernetes-models/storage.k8s.io/v1";
import type { IConfigMap, INamespace, ISecret, IService, IServiceAccount } from "kubernetes-models/v1";

export type BuiltInObject =
  | IClusterRole
  | IClusterRoleBinding
  | IConfigMap
  | ICronJob
  | ICSIDriver
  | IDaemonSet
  | IDeployment
  | IEndpointSlice
  | IJob
  | INamespace
  | INetworkPolicy
  | IPodDisruptionBudget
  | IPriorityClass
  | IRole
  | IRoleBinding
  | ISecret
  | IService
  | IServiceAccount
  | IStatefulSet
  | IStorageClass
  | IValidatingAdmissionPolicy
  | IValidatingAdmissionPolicyBinding;

type Named<T> = T extends BuiltInObject ? Pick<T, keyof T> & { readonly metadata: { readonly name: string } } : never;

/** One with a name, which is what the keeper and Helm take. */
export type Manifest = Named<BuiltInObject>;
