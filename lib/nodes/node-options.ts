/** What can be said of any node, whether an EC2 instance or a team's own machine. */
import { Token } from "cdktf";
import type { IConstruct } from "constructs";
import type { CloudConfig } from "../contracts/cloud-init";
import { DNS_NAME } from "../contracts/names";
import type { KubernetesVersion } from "../contracts/versions";
import { integerProblem, refuse, requireLiterals } from "../core/errors";
import { architectureOf } from "../core/instance-types";
import { kubernetesVersionProblem, minorNumber, warnOfEndedSupport } from "../core/version-checks";
import type { SoftwareOptions } from "./software";
import { checkSoftware } from "./software-checks";

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const satisfies Taint["effect"][];

/** What keeps pods off a node unless they tolerate it. */
export interface Taint {
  /** Like `example.org/gpu`. */
  readonly key: string;
  /**
   * What a toleration may also ask for.
   * @default - none
   */
  readonly value?: string;
  /** What happens to pods that do not tolerate it. */
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** What can be said of any node, whether an EC2 instance or a machine of your own. */
export interface NodeOptions {
  /**
   * Keys under `kubernetes.io` and `k8s.io` are refused, but for those that a kubelet may set.
   * @default - none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * The taints that each node registers with.
   * @default - none
   */
  readonly taints?: readonly Taint[];
  /**
   * Fields of a `KubeletConfiguration`, merged over the cluster's. The common ones are typed, and any other passes.
   * @default - the cluster's
   */
  readonly kubelet?: {
    /**
     * The most pods on a node.
     * @default 110
     */
    readonly maxPods?: number;
    /**
     * What is kept from pods for Kubernetes' own programs, like `{ memory: "512Mi" }`.
     * @default - CPU and memory by the machine's size, and 1Gi of disk
     */
    readonly kubeReserved?: Readonly<Record<string, string>>;
    /**
     * The same, for the operating system.
     * @default - nothing
     */
    readonly systemReserved?: Readonly<Record<string, string>>;
    /**
     * The levels at which pods are evicted at once, like `{ "memory.available": "200Mi" }`.
     * @default - 2% of the memory, from 100Mi to 1Gi, and the kubelet's own for disks
     */
    readonly evictionHard?: Readonly<Record<string, string>>;
    /**
     * Features to turn on or off.
     * @default - the kubelet's
     */
    readonly featureGates?: Readonly<Record<string, boolean>>;
    readonly [field: string]: unknown;
  };
  /**
   * Flags for the kubelet, without their dashes.
   * @default - none
   */
  readonly kubeletFlags?: Readonly<Record<string, string>>;
  /**
   * Bash commands that root runs once, before the node software is installed. One that fails ends the join.
   * @default - none
   */
  readonly preInstallCommands?: readonly string[];
  /**
   * The same, once containerd runs.
   * @default - none
   */
  readonly preJoinCommands?: readonly string[];
  /**
   * The same, once the node has joined.
   * @default - none
   */
  readonly postJoinCommands?: readonly string[];
  /**
   * Holds these nodes back, by up to three minor versions. With a minor version, a node keeps any kubelet of it that
   * its image has. With a patch release, it runs exactly that.
   * @default - the control plane's
   */
  readonly kubernetesVersion?: KubernetesVersion;
  /**
   * Which containerd and runc nodes run, and where their downloads come from.
   * @default - the pinned releases, from their projects
   */
  readonly software?: SoftwareOptions;
  /**
   * How long a node keeps trying before it says why it cannot join. An instance then powers off, and is replaced.
   * @default 900
   */
  readonly joinTimeoutSeconds?: number;
  /**
   * More for cloud-init. Its `write_files` and `runcmd` come before the join.
   * @default - only the join
   */
  readonly cloudConfig?: CloudConfig;
}

export const LABEL_VALUE = /^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i;
const RESERVED_LABEL = /^([^/]+\.)?(kubernetes|k8s)\.io\//;
const KUBELET_LABEL = /^(([^/]+\.)?(kubelet|node)\.kubernetes\.io\/|topology\.kubernetes\.io\/(zone|region)$)/;
/** Flags that the join sets, and the property to use in their place. */
const OWN_FLAGS = { "node-labels": "labels", "register-with-taints": "taints" };
const MAX_KUBELET_SKEW = 3;
const COMMAND_LISTS = ["preInstallCommands", "preJoinCommands", "postJoinCommands"] as const;
/** No program's argument can hold NUL, and YAML, which cloud-init reads, cannot hold the others as JSON writes them. */
// oxlint-disable-next-line no-control-regex
const UNWRITABLE = /[\u0000\u007f-\u009f]/;

type Problem = string | false;

/** A pool's `instanceTypes` tell its architecture. Other machines may have any. */
export function checkNodeOptions(
  scope: IConstruct,
  options: NodeOptions & { readonly instanceTypes?: readonly string[] },
  controlPlane: KubernetesVersion,
): void {
  const { labels = {}, taints = [], kubeletFlags = {}, kubernetesVersion = controlPlane, cloudConfig } = options;
  const { software } = options;
  requireLiteralKeys(scope, options);
  requireLiterals(scope, { kubeletFlags, kubernetesVersion });
  requireLiterals(scope, { "a kubelet flag's name": Object.keys(kubeletFlags) });
  refuse(scope, [
    kubernetesVersionProblem(kubernetesVersion) || skewProblem(kubernetesVersion, controlPlane),
    ...Object.entries(labels).flatMap(([key, value]) => [
      ...pairProblems("labels", key, value),
      RESERVED_LABEL.test(key) &&
        !KUBELET_LABEL.test(key) &&
        `labels has "${key}", which Kubernetes keeps for itself: a kubelet that is given it may not start. ` +
          `Use a prefix of your own, or "node.kubernetes.io/".`,
    ]),
    ...taints.flatMap(({ key, value = "" }, index) => [
      ...pairProblems("taints", key, value),
      repeatsTaint(taints[index]!, index, taints) && `taints has "${key}" twice with one effect. Remove one.`,
    ]),
    ...Object.entries(kubeletFlags).flatMap(([flag, value]) => flagProblems(flag, value)),
    ...COMMAND_LISTS.flatMap((name) => commandProblems(name, options[name])),
    UNWRITABLE.test(JSON.stringify(cloudConfig ?? {})) &&
      `cloudConfig has a control character, for which cloud-init would drop all of it. Give such a file the encoding "b64".`,
    integerProblem("joinTimeoutSeconds", options.joinTimeoutSeconds, 1, 86_400),
  ]);
  const [instanceType] = options.instanceTypes ?? [];
  checkSoftware(scope, kubernetesVersion, software, instanceType ? architectureOf(instanceType) : undefined);
  // The cluster warns of its own version.
  if (minorNumber(kubernetesVersion) < minorNumber(controlPlane)) warnOfEndedSupport(scope, kubernetesVersion);
}

function skewProblem(nodes: KubernetesVersion, controlPlane: KubernetesVersion): Problem {
  const behind = minorNumber(controlPlane) - minorNumber(nodes);
  if (behind < 0)
    return `kubernetesVersion ${nodes} is newer than the control plane's ${controlPlane}. Upgrade the cluster first.`;
  return (
    behind > MAX_KUBELET_SKEW &&
    `kubernetesVersion ${nodes} is ${behind} minor versions behind the control plane's ${controlPlane}, and Kubernetes allows ${MAX_KUBELET_SKEW}. Upgrade these nodes first.`
  );
}

/** Only the values of labels and taints may be tokens. */
export function requireLiteralKeys(
  scope: IConstruct,
  { labels = {}, taints = [] }: Pick<NodeOptions, "labels" | "taints">,
): void {
  requireLiterals(scope, { labels, taints });
  requireLiterals(scope, { "a label's key": Object.keys(labels), "a taint's key": taints.map(({ key }) => key) });
}

/** Whether an earlier taint has the same key and effect, which the API refuses. */
export function repeatsTaint({ key, effect }: Taint, index: number, taints: readonly Taint[]): boolean {
  return taints.slice(0, index).some((other) => other.key === key && other.effect === effect);
}

/** The problems with a label or a taint, as a key and a value. */
export function pairProblems(property: string, key: string, value: string): Problem[] {
  const [name = "", prefix, ...rest] = key.split("/").reverse();
  const rule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`;
  return [
    !(name && LABEL_VALUE.test(name) && rest.length === 0 && (prefix === undefined || DNS_NAME.test(prefix))) &&
      `${property} has the key "${key}". Use ${rule}, after an optional "example.org/".`,
    !Token.isUnresolved(value) &&
      !LABEL_VALUE.test(value) &&
      `${property} gives "${key}" the value ${JSON.stringify(value)}. Use ${rule}.`,
  ];
}

function commandProblems(name: string, commands: readonly string[] = []): Problem[] {
  return commands.map(
    (command, index) =>
      UNWRITABLE.test(command) && `${name}[${index}] has a control character. Write it as an escape, like $'\\x7f'.`,
  );
}

function flagProblems(flag: string, value: string): Problem[] {
  return [
    !/^[a-z][a-z0-9-]*$/.test(flag) && `kubeletFlags has "${flag}". Write a flag's name without its dashes.`,
    Object.hasOwn(OWN_FLAGS, flag) && `kubeletFlags has "${flag}". Use ${OWN_FLAGS[flag as keyof typeof OWN_FLAGS]}.`,
    // kubeadm writes flags unquoted into a file that systemd splits into words.
    /[\s"'\\]/.test(value) &&
      `kubeletFlags.${flag} has a space, quote or backslash, which kubeadm cannot pass on. Set it in kubelet.`,
  ];
}
