import type { NodeForward } from "./ports";
import type { KubernetesVersion } from "./versions";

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

/** All that the consuming side needs to know of an endpoint's PrivateLink service. None of it is secret. */
export interface PrivateLinkTarget {
  readonly serviceName: string;
  readonly region: string;
  /** The ids of the zones that the service stands in. */
  readonly zoneIds: string[];
  /** The name in the control plane's certificate that the consumer's private DNS must answer. */
  readonly hostname: string;
  readonly ports: readonly number[];
}

/** The role through which a controller acts in another account, which that account's stack makes. */
export interface AgreedRole {
  readonly roleName: string;
  /** The controller's own role, which alone may assume it. */
  readonly trustedRoleArn: string;
}

/** The agreed role of each controller that is on. It is plain data, with no secret in it. */
export type AgreedRoles = Readonly<Partial<Record<ControllerName, AgreedRole>>>;

/** The name of a controller's Deployment and service accounts. */
export type ControllerName = "cloud-controller" | "ebs-csi" | "autoscaler";
