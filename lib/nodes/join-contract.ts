import type { ITerraformDependable } from "cdktf";
import type { NodeForward } from "../control-plane/types";
import type { KubernetesVersion } from "../core/versions";
import type { IGrantable } from "../identity/policy";

/** The Secrets Manager secret with a cluster's CA certificate and a current bootstrap token. */
export interface IJoinSecret {
  readonly secretArn: string;
  readonly region: string;
  grantRead(grantee: IGrantable): void;
}

/** All that nodes know of their cluster. */
export interface JoinContract {
  readonly clusterName: string;
  readonly kubernetesVersion: KubernetesVersion;
  /** The API's name as these nodes reach it. Its port is `API_PORT`. */
  readonly hostname: string;
  readonly forwards: readonly NodeForward[];
  readonly secret: IJoinSecret;
  readonly pauseImage: string;
  /** Whether a cloud controller initializes EC2 nodes. */
  readonly cloudController: boolean;
  /** What instances launch after, and what outlives them. */
  readonly ready: readonly ITerraformDependable[];
}
