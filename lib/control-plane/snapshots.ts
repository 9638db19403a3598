import type { ITerraformDependable } from "cdktf";
import type { IPolicyRule } from "kubernetes-models/rbac.authorization.k8s.io/v1";
import type { KeeperCommand } from "../contracts/keeper-commands";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import type { Container } from "../workloads/pod-template";

/** How an engine's data is saved and brought back. */
export interface Snapshots {
  /** The command of the keeper's program that does it. */
  readonly command: Extract<KeeperCommand, `${string}-snapshots`>;
  /** What that command is told. */
  readonly settings: object;
  /** How the names of its backups end. */
  readonly extension: string;
  /** What the command's pod mounts, and where. */
  readonly volumes?: Readonly<Record<string, SecretOrConfigMap>>;
  readonly mounts?: Container["mounts"];
  /** What the pod must be allowed in its namespace on the host. */
  readonly hostRules: readonly IPolicyRule[];
  /** Whether the pod restores a running cluster itself, from the copy at `stagingKey`. */
  readonly readsStagedCopy: boolean;
  /** The engine's own tool for a restore, which takes the backup's URL after these words. */
  readonly restoreCommand?: readonly string[];
  /** How a new cluster starts from a backup. An engine that cannot do that refuses `restoreFrom` here. */
  firstStart(): FirstStart;
}

/** The steps between an engine's empty storage and its first answer. */
export interface FirstStart {
  /** Complete once a backup can be loaded. */
  readonly storage: ITerraformDependable;
  /** Keeps the API from starting until this is complete. */
  serveAfter(load: ITerraformDependable): void;
}
