import type { KubernetesVersion } from "./versions";

/** Teams store handoffs, so every later release must read this version. */
export const HANDOFF_VERSION = 1;

/** All that a team's stack needs to know of a cluster that is shared with it. Nothing in it is secret. */
export interface Handoff {
  /** The format's version. */
  readonly version: 1;
  /** The cluster's name. */
  readonly clusterName: string;
  /** What the control plane runs, and so the nodes. */
  readonly kubernetesVersion: KubernetesVersion;
  /** The team's account. */
  readonly account: string;
  /** The region of the team's nodes. */
  readonly region: string;
  /** The pods' range, which the team's network must keep clear of. */
  readonly podCidr: string;
  /** The Services' range, likewise. */
  readonly serviceCidr: string;
  /** The pod network, which decides what nodes may say to each other. */
  readonly cni: "flannel" | "none";
  /** The way to the control plane. */
  readonly privateLink: PrivateLinkTarget;
  /** The ports that every node passes on to the endpoint, each from an address that is the same on all of them. */
  readonly forwards: readonly {
    /** Where the node listens. */
    readonly address: string;
    /** The port there. */
    readonly port: number;
    /** The endpoint's port that it leads to. */
    readonly endpointPort: number;
  }[];
  /** The image that holds each pod's namespaces. */
  readonly pauseImage: string;
  /** What the keeper publishes for the team. */
  readonly secrets: {
    /** The secret that nodes join with. */
    readonly joinArn: string;
    /** The secret with the team's kubeconfig. */
    readonly kubeconfigArn: string;
    /** The key that encrypts both. */
    readonly kmsKeyArn: string;
  };
  /** The issuer of service-account tokens, if the cluster has `workloadIdentity`. */
  readonly issuerUrl?: string;
  /** The roles that the team's stack makes for the cluster's controllers. */
  readonly controllerRoles: Readonly<
    Partial<Record<"cloud-controller" | "ebs-csi" | "autoscaler", Handoff["keeperRole"]>>
  >;
  /** The role that the team's stack makes for the keeper, which drains nodes and cleans up. */
  readonly keeperRole: {
    /** The name that the platform expects. */
    readonly roleName: string;
    /** The platform's role that alone may assume it. */
    readonly trustedRoleArn: string;
  };
}

/** What stands in a handoff's place once the share is withdrawn. */
export interface WithdrawnHandoff extends Pick<Handoff, "version" | "clusterName"> {
  readonly withdrawn: true;
}

/** All that the consuming side needs to know of an endpoint's PrivateLink service. None of it is secret. */
export interface PrivateLinkTarget {
  /** The name that AWS gave the service. */
  readonly serviceName: string;
  /** The service's region. */
  readonly region: string;
  /** The ids of the zones that the service stands in. */
  readonly zoneIds: string[];
  /** The name in the control plane's certificate that the consumer's private DNS must answer. */
  readonly hostname: string;
  /** The ports that it serves. */
  readonly ports: readonly number[];
}

export type NodeForward = Handoff["forwards"][number];
/** A role that a team's stack makes, and the one role of the platform's that may assume it. */
export type AgreedRole = Handoff["keeperRole"];
/** The name of a controller's Deployment and service accounts. */
export type ControllerName = keyof Handoff["controllerRoles"];
