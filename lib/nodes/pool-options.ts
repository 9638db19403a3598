import type { AutoscalingGroupConfig } from "@cdktf/provider-aws/lib/autoscaling-group";
import { Token } from "cdktf";
import type { IConstruct } from "constructs";
import type { Architecture } from "../contracts/checksums";
import { hasToken, integerProblem, refuse, requireLiterals } from "../core/errors";
import { INSTANCE_TYPE, architectureOf, driverProblem } from "../core/instance-types";
import type { ISecurityGroup } from "../network/security-group";
import { type GroupPlan, bySize, planGroups } from "./group-plan";
import type { NodeOptions } from "./node-options";
import type { NodeTemplateOptions } from "./node-template";
import type { ResolverOptions } from "./resolver";

/** How long a group waits for an instance to become a node. Terraform replaces a group whose hooks change. */
export const JOIN_HOOK_SECONDS = 1800;
export const MAX_POOL_SIZE = 10_000;
/** The most that a group's mixed instances policy takes. */
const MAX_TYPES = 40;

/** The settings of a pool of EC2 instances. */
export interface NodePoolOptions extends NodeOptions, NodeTemplateOptions, ResolverOptions {
  /** Types of one architecture, in order of preference. */
  readonly instanceTypes: readonly string[];
  /**
   * The fewest nodes.
   * @default 1
   */
  readonly minSize?: number;
  /**
   * Above `minSize`, the autoscaler moves the pool between the two.
   * @default - `minSize`
   */
  readonly maxSize?: number;
  /**
   * Uses spot instances, and replaces each early when EC2 says that it is at risk.
   * @default false
   */
  readonly spot?: boolean;
  /**
   * The tier of the network that the instances run in.
   * @default "private"
   */
  readonly subnetTier?: string;
  /**
   * Some of the tier's subnets, such as the one of a single zone, or others in the network that are routed alike.
   * @default - all of the tier's
   */
  readonly subnetIds?: string[];
  /**
   * Groups for the first interface, beside the one that all the cluster's nodes share.
   * @default - none
   */
  readonly securityGroups?: readonly ISecurityGroup[];
  /**
   * Gives each instance a public IPv4 address, which is billed hourly.
   * @default - only in a tier that is routed to the internet gateway, where nodes have no other way out
   */
  readonly publicAddress?: boolean;
  /**
   * More network interfaces. Auto Scaling puts all of an instance's in one subnet.
   * @default - none
   */
  readonly extraInterfaces?: readonly {
    /** The interface's own groups. */
    readonly securityGroups: readonly ISecurityGroup[];
    /**
     * What EC2 shows for it.
     * @default - none
     */
    readonly description?: string;
    /**
     * An ordinary interface, or an Elastic Fabric Adapter.
     * @default "interface"
     */
    readonly type?: "interface" | "efa" | "efa-only";
    /**
     * The card that it is on, in a type that has several.
     * @default 0
     */
    readonly networkCard?: number;
  }[];
  /**
   * Arguments of each Auto Scaling group. Each replaces ours whole.
   * @default - none
   */
  readonly autoScalingGroup?: Partial<Omit<AutoscalingGroupConfig, "name" | "region" | "minSize" | "maxSize" | "tag">>;
}

export interface PoolPlan {
  readonly architecture: Architecture;
  readonly scales: boolean;
  readonly groups: readonly GroupPlan[];
}

/** Merges the defaults in, and refuses what cannot work together. */
export function planPool(scope: IConstruct, options: NodePoolOptions): PoolPlan {
  const { minSize = options.maxSize === 0 ? 0 : 1, maxSize = minSize } = options;
  requireLiterals(scope, { instanceTypes: options.instanceTypes });
  const instanceTypes = [...new Set(options.instanceTypes)];
  const of = (architecture: Architecture): string =>
    instanceTypes.filter((it) => architectureOf(it) === architecture).join(", ");
  const { image, launchTemplate, cloudConfig, preInstallCommands, preJoinCommands, postJoinCommands } = options;
  const bringsDriver =
    image ?? launchTemplate?.imageId ?? cloudConfig ?? preInstallCommands ?? preJoinCommands ?? postJoinCommands;
  refuse(scope, [
    instanceTypes.length === 0 && `instanceTypes is empty. Name at least one, like "t3.large".`,
    instanceTypes.length > MAX_TYPES && `instanceTypes has ${instanceTypes.length} types. Name at most ${MAX_TYPES}.`,
    ...instanceTypes.map(
      (type) => !INSTANCE_TYPE.test(type) && `instanceTypes has "${type}". Write a type like "t3.large".`,
    ),
    Boolean(of("arm64") && of("amd64")) &&
      `instanceTypes mixes arm64 (${of("arm64")}) and x86 (${of("amd64")}), which need different images. Make a pool for each.`,
    !bringsDriver && driverProblem(instanceTypes),
    // The rest is for booting, and for the last try.
    integerProblem("joinTimeoutSeconds", options.joinTimeoutSeconds, 1, JOIN_HOOK_SECONDS - 300),
    integerProblem("minSize", minSize, 0, MAX_POOL_SIZE),
    options.maxSize !== undefined && integerProblem("maxSize", maxSize, 0, MAX_POOL_SIZE),
    !hasToken([minSize, maxSize]) &&
      minSize > maxSize &&
      `minSize ${minSize} is above maxSize ${maxSize}. Raise maxSize.`,
  ]);

  const scales = minSize !== maxSize;
  const sizes = bySize(instanceTypes).length;
  if (scales && sizes > 1) requireLiterals(scope, { minSize, maxSize });
  const groups = planGroups(instanceTypes, minSize, maxSize);
  refuse(scope, [
    scales &&
      groups.some((group) => !Token.isUnresolved(group.maxSize) && group.maxSize === 0) &&
      `maxSize ${maxSize} leaves no room for each of the ${sizes} sizes in instanceTypes. ` +
        `Raise it to ${Math.max(minSize, 1) + sizes - 1}, or name fewer sizes.`,
  ]);
  return { architecture: architectureOf(instanceTypes[0]!), scales, groups };
}
