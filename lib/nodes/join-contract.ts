import type { ITerraformDependable } from "cdktf";
import type { NodeForward } from "../contracts/ports";
import type { KubernetesVersion } from "../contracts/versions";
import type { IGrantable } from "../identity/policy";
import type { Peer } from "../network/security-group";

/** The Secrets Manager secret with a cluster's CA certificate and a current bootstrap token. */
export interface IJoinSecret {
  readonly secretArn: string;
  readonly region: string;
  grantRead(grantee: IGrantable): void;
}

/** How a network reaches the endpoint: openly, from its NAT addresses alone, or over PrivateLink. */
export interface NodeRoute {
  readonly kind: "internet" | "allowList" | "privateLink";
  /** Lets more of the private network use the link. */
  allowFrom?(name: string, peer: Peer): void;
}

/** All that nodes know of their cluster. */
export interface JoinContract {
  readonly clusterName: string;
  readonly kubernetesVersion: KubernetesVersion;
  /** The API's name as these nodes reach it. Its port is `API_PORT`. */
  readonly hostname: string;
  /** The way to that name. Synth refuses nodes that could not take it. */
  readonly route: NodeRoute;
  /** Synth refuses machines inside these. */
  readonly ranges: { readonly podCidr: string; readonly serviceCidr: string };
  readonly forwards: readonly NodeForward[];
  readonly secret: IJoinSecret;
  readonly pauseImage: string;
  /** Whether a cloud controller initializes EC2 nodes. */
  readonly cloudController: boolean;
  /** What instances launch after, and what outlives them. */
  readonly ready: readonly ITerraformDependable[];
}
