import type { KubeApi } from "../shared/kube-api";

export interface ChoreState {
  /** Whether a round has succeeded since the process began. */
  succeeded: boolean;
  /** Why the last round failed, if it did. */
  problem?: string;
  /** When an unbroken run of refusals began, in milliseconds. */
  refusedSince?: number;
  facts?: object;
}

export interface ChoreContext {
  readonly clusterName: string;
  /** The virtual cluster's API, as an administrator. */
  readonly api: KubeApi;
  /** The host's API, where the keeper may touch only its own objects. */
  readonly host: KubeApi;
  /** Of every chore that is on, by name. */
  readonly states: ReadonlyMap<string, Readonly<ChoreState>>;
  log(message: string): void;
  /** Replaces what `virtual-clusters status` learns from this chore. Nothing in it may be secret. */
  report(facts: object): void;
}

/**
 * Brings one thing to what it should be, and gives the seconds until the next round. One that throws is soon run
 * again. A deploy waits for each chore's first success, and the process may end at any point.
 */
export type Round = () => Promise<number>;

export type Chore<Settings> = (settings: Settings, context: ChoreContext) => Round;
