import type { Construct } from "constructs";
import { integerProblem, literalItems, refuse, switchedOptions } from "../core/errors";
import { userFlags } from "../workloads/flags";
import type { AutoscalerProps } from "./autoscaler";
import type { CloudControllerProps } from "./cloud-controller";
import type { EbsCsiProps } from "./ebs-csi";

/** The controllers that are on, each with its options. */
export interface ControllersPlan {
  readonly cloudController?: Pick<CloudControllerProps, "loadBalancers" | "securityGroupIds">;
  readonly ebsCsi?: Pick<EbsCsiProps, "defaultClass">;
  readonly autoscaler?: Pick<AutoscalerProps, "maxCpu" | "maxMemoryGiB" | "flags">;
}

type Switches = { readonly [Name in keyof ControllersPlan]: boolean | Partial<ControllersPlan[Name]> };

const MAX_LIMIT = 10_000_000;

export function planControllers(scope: Construct, switches: Switches, mayShareVpc: boolean): ControllersPlan {
  const cloud = switchedOptions(switches.cloudController ?? true);
  const ebs = switchedOptions(switches.ebsCsi ?? true);
  const scaler = switchedOptions(switches.autoscaler ?? true);
  const { maxCpu, maxMemoryGiB } = scaler ?? {};
  const { loadBalancers = true, securityGroupIds = mayShareVpc && loadBalancers ? [] : undefined } = cloud ?? {};
  refuse(scope, [
    ...literalItems(securityGroupIds).map(
      (id) =>
        !/^sg-[0-9a-f]+$/.test(id) &&
        `cloudController.securityGroupIds has "${id}". Give a group's id, like "sg-0123456789abcdef0".`,
    ),
    integerProblem("autoscaler.maxCpu", maxCpu, 1, MAX_LIMIT),
    integerProblem("autoscaler.maxMemoryGiB", maxMemoryGiB, 1, MAX_LIMIT),
  ]);
  return {
    cloudController: cloud && { loadBalancers, securityGroupIds },
    ebsCsi: ebs && { defaultClass: ebs.defaultClass ?? true },
    autoscaler: scaler && { maxCpu, maxMemoryGiB, flags: userFlags(scope, "autoscaler.flags", scaler.flags) },
  };
}
