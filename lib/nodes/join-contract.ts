import type { ITerraformDependable } from "cdktf";
import type { Handoff } from "../contracts/handoff";
import type { KubernetesVersion } from "../contracts/versions";
import type { IGrantable } from "../identity/policy";
import type { Peer } from "../network/security-group";
import type { NodeDemand } from "./node-demand";

/** All that nodes know of their cluster. */
export interface JoinContract {
  /** The value of the nodes' tags. */
  readonly clusterName: string;
  /** What the control plane runs. */
  readonly kubernetesVersion: KubernetesVersion;
  /** The API's name as these nodes reach it. Its port is 443. */
  readonly hostname: string;
  /** The way to that name. Synth refuses nodes that could not take it. */
  readonly route: {
    /** Openly, from the network's NAT addresses alone, or over PrivateLink. */
    readonly kind: "internet" | "allowList" | "privateLink";
    /** Lets more of the private network use the link. */
    allowFrom?(name: string, peer: Peer): void;
  };
  /** Synth refuses machines inside these. */
  readonly ranges: {
    /** The pods' range. */
    readonly podCidr: string;
    /** The Services' range. */
    readonly serviceCidr: string;
  };
  /** The ports that every node passes on to the endpoint. */
  readonly forwards: Handoff["forwards"];
  /** The Secrets Manager secret with the CA certificate and a current bootstrap token. */
  readonly secret: {
    /** Its ARN. */
    readonly secretArn: string;
    /** Its region. */
    readonly region: string;
    /** Lets the nodes' role read it. */
    grantRead(grantee: IGrantable): void;
  };
  /** The image that holds each pod's namespaces. */
  readonly pauseImage: string;
  /**
   * Where each pool and machine says what it asks of the cluster.
   * @internal
   */
  readonly demand?: NodeDemand;
  /** Whether a cloud controller initializes EC2 nodes. */
  readonly cloudController: boolean;
  /** What instances launch after, and what outlives them. */
  readonly ready: readonly ITerraformDependable[];
}
