import type { ITerraformDependable } from "cdktf";
import type { Peer } from "../network/security-group";

/** A port of the endpoint, and the control-plane pods behind it. */
export interface Listener {
  /** The load balancer's port. */
  readonly port: number;
  /** The pods' port. */
  readonly targetPort: number;
  /** The labels that select the pods. */
  readonly podLabels: Readonly<Record<string, string>>;
  /** A path that answers 200 over HTTPS when a pod can serve. @default - an open port is enough */
  readonly healthPath?: string;
  /** Whether a pod gets connections as soon as it has an address. @default - only once it is ready */
  readonly beforeReady?: boolean;
}

/** How the nodes of one network reach an endpoint. */
export interface EndpointRoute {
  readonly kind: "internet" | "allowList" | "privateLink";
  readonly hostname: string;
  /** What must exist before a node can get through. */
  readonly ready: readonly ITerraformDependable[];
  /** Lets a peer in the network use it, where it is a PrivateLink. */
  allowFrom?(name: string, peer: Peer): void;
}
