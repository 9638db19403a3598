import type { ChoreName } from "../../lib/contracts/keeper-settings";
import type { Finding } from "../shared/finding";
import type { KubeApi } from "../shared/kube-api";
import type { AwsClients } from "../shared/node-account";

export interface ChoreState {
  /** Whether a round has succeeded since the process began. */
  succeeded: boolean;
  /** Why the last round failed, if it did. */
  problem?: string;
  /** When an unbroken run of refusals began, in milliseconds. */
  refusedSince?: number;
  findings?: readonly Finding[];
}

export interface ChoreContext {
  readonly clusterName: string;
  /** The virtual cluster's API, as an administrator. */
  readonly api: KubeApi;
  /** The host's API, where the keeper may touch only its own objects. */
  readonly host: KubeApi;
  /** For the account and region of the nodes. */
  readonly aws: AwsClients;
  /** Of every chore that is on, by name. */
  readonly states: ReadonlyMap<string, Readonly<ChoreState>>;
  log(message: string): void;
  /** Replaces what `virtual-clusters status` learns from this chore. Nothing in it may be secret. */
  report(findings: readonly Finding[]): void;
  /** Starts another chore's next round now, if it is waiting for one. */
  wake(chore: ChoreName): void;
}

/**
 * Brings one thing to what it should be, and gives the seconds until the next round. One that throws is soon run
 * again. A deploy waits for each chore's first success, and the process may end at any point.
 */
export type Round = () => Promise<number>;

export type Chore<Settings> = (settings: Settings, context: ChoreContext) => Round;
