export { type IEksCluster, PodIdentityRole, type PodIdentityRoleProps } from "./pod-identity-role";
export type { Conditions, IGrantable, PolicyStatement } from "./policy";
export { type IRole, Role, type RoleProps } from "./role";
export type { SecretAttributes, SecretReference } from "./secret";
