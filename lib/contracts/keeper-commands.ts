import type { NodesWatch } from "./cloud-controller";
import type { BalancerRemoval, RolloutWaitSettings, TeardownSettings } from "./keeper-settings";

/** Each command of the keeper's program, and what it is told. A pod's arguments are the name, and that as JSON. */
export interface KeeperCommands {
  /** Runs the chores, for ever. The file holds `KeeperSettings`. */
  readonly keep: { readonly settingsFile: string };
  /** Ends once the keeper has succeeded or given up. */
  readonly "await-rollout": RolloutWaitSettings;
  /** Has a cluster give back what it made in AWS. */
  readonly teardown: TeardownSettings;
  /** Ends once the nodes' account lets a controller in. */
  readonly "await-nodes": NodesWatch;
  /** Keeps the cloud controller's configuration current. */
  readonly "follow-nodes": NodesWatch;
  /** Runs beside Terraform, at the destroy of a team's stack. */
  readonly "remove-balancers": BalancerRemoval;
  /** These two find their `BackupSettings` and their `BackupTask` in the environment. */
  readonly "etcd-snapshots": null;
  readonly "vcluster-snapshots": null;
}

export type KeeperCommand = keyof KeeperCommands;
