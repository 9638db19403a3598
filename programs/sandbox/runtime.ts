import type { Handler } from "./aws/handler";
import type { KubeClient } from "./host/client";
import type { Processes } from "./processes";
import type { Progress } from "./tools/install";

/** What a sandbox has before any server runs. */
export interface Workspace {
  /** A private folder, removed when the sandbox stops. */
  readonly folder: string;
  readonly processes: Processes;
  readonly progress: Progress;
}

/** The API server behind one emulated EKS cluster, with its etcd and controller manager. */
export interface HostApi {
  readonly client: KubeClient;
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
}

/** The emulated EKS cluster that every sandbox starts with. */
export interface SeededHost extends HostApi {
  readonly name: string;
  readonly vpcId: string;
  readonly publicSubnetIds: readonly string[];
  readonly privateSubnetIds: readonly string[];
  readonly securityGroupId: string;
}

export interface RunningSandbox extends Workspace {
  /** The emulator's URL, for every service. */
  readonly awsEndpoint: string;
  readonly host: SeededHost;
  /** The whole environment of a command in the sandbox. */
  readonly env: NodeJS.ProcessEnv;
}

/** How a runtime needs the servers to be set up. */
export interface ApiPlacement {
  /** Added last, so they override the sandbox's own flags. */
  readonly apiServerFlags?: readonly string[];
  /** These see each AWS request before the emulator's own handlers do. */
  readonly handlers?: readonly Handler[];
  /** Whether emulated instances become machines. */
  readonly instancesBoot?: boolean;
  /** Put before each command that runs in the sandbox, such as `ip netns exec <name>`. */
  readonly commandPrefix?: readonly string[];
}

/** What becomes of pods on the host: they are simulated, or a real kubelet runs them. */
export interface PodRuntime {
  /** One sentence that tells the user what is real here. */
  readonly notice: string;
  /** Runs before any server starts. Whatever it makes, it undoes through `processes.defer`. */
  prepare?(workspace: Workspace): Promise<ApiPlacement>;
  /** Runs once the emulator and the host's API answer. It supplies nodes, scheduling and volumes. */
  start(sandbox: RunningSandbox): Promise<void>;
}
