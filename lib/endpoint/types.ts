import type { ITerraformDependable } from "cdktf";


/** A port of the endpoint, and the control-plane pods behind it. */
export interface Listener {
  readonly port: number;
  readonly targetPort: number;
  readonly podLabels: Readonly<Record<string, string>>;
  /** A path that answers 200 over HTTPS when a pod can serve. @default - an open port is enough */
  readonly healthPath?: string;
  /** Whether a pod gets connections as soon as it has an address. @default - only once it is ready */
  readonly beforeReady?: boolean;
}

/** Where clients and nodes reach a control plane. */
export interface IEndpoint {
  /** The name that people use. */
  readonly hostname: string;
  /** `https://` and the hostname. */
  readonly url: string;
  /** The name under which all nodes reach it, unless some come over PrivateLink. Read it at synth. */
  readonly commonHostname: string | undefined;
  /** Every name that it answers under, for the control plane's certificate. */
  readonly certificateNames: readonly string[];
  /** The only zones whose pods it can send to. */
  readonly zoneNames: string[];
  /** Passes a port's TCP through to pods. Start them after what this returns. */
  addListener(name: string, listener: Listener): readonly ITerraformDependable[];
}

/** How the nodes of one network reach an endpoint. */
export interface EndpointRoute {
  readonly kind: "internet" | "allowList" | "privateLink";
  readonly hostname: string;
  /** What must exist before a node can get through. */
  readonly ready: readonly ITerraformDependable[];
}
