import type { AgreedRoles } from "../addons/controllers/controller-roles";
import type { NodeForward } from "../control-plane/types";
import type { KubernetesVersion } from "../core/versions";
import type { PrivateLinkTarget } from "../endpoint/endpoint-service";

/** Teams store handoffs, so every later release must read this version. */
export const HANDOFF_VERSION = 1;

/** All that a team's stack needs to know of a cluster that is shared with it. Nothing in it is secret. */
export interface Handoff {
  readonly version: typeof HANDOFF_VERSION;
  readonly clusterName: string;
  readonly kubernetesVersion: KubernetesVersion;
  /** The team's account, and the region of its nodes. */
  readonly account: string;
  readonly region: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly cni: "flannel" | "none";
  readonly privateLink: PrivateLinkTarget;
  readonly forwards: readonly NodeForward[];
  readonly pauseImage: string;
  readonly secrets: { readonly joinArn: string; readonly kubeconfigArn: string; readonly kmsKeyArn: string };
  /** The issuer of service-account tokens, if the cluster has `workloadIdentity`. */
  readonly issuerUrl?: string;
  /** The roles that the team's stack makes for the cluster's controllers. */
  readonly controllerRoles: AgreedRoles;
  /** The role that the team's stack makes for the keeper, which drains nodes and cleans up. */
  readonly keeperRole: { readonly roleName: string; readonly trustedRoleArn: string };
}

/** What stands in a handoff's place once the share is withdrawn. */
export interface WithdrawnHandoff extends Pick<Handoff, "version" | "clusterName"> {
  readonly withdrawn: true;
}
