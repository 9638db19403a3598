import type { Construct } from "constructs";
import type { KubernetesVersion } from "../contracts/versions";
import { Autoscaler } from "./autoscaler";
import { CloudController } from "./cloud-controller";
import type { Controller, ControllerProps } from "./controller";
import { EbsCsi } from "./ebs-csi";
import type { ControllersPlan } from "./plan";

export interface ControllersProps extends ControllerProps {
  readonly plan: ControllersPlan;
  readonly kubernetesVersion: KubernetesVersion;
  /** How many nodes the autoscaler may bring the cluster to. */
  readonly maxNodes?: number;
}

export type Controllers = { readonly [Name in keyof ControllersPlan]: Controller };

/** The programs that give a cluster load balancers, volumes and autoscaling. */
export function addControllers(
  scope: Construct,
  { plan, kubernetesVersion, maxNodes, ...shared }: ControllersProps,
): Controllers {
  const { cloudController, ebsCsi, autoscaler } = plan;
  return {
    ...(cloudController && {
      cloudController: new CloudController(scope, "cloud-controller", { ...cloudController, ...shared }),
    }),
    ...(ebsCsi && { ebsCsi: new EbsCsi(scope, "ebs-csi", { ...ebsCsi, ...shared }) }),
    ...(autoscaler && {
      autoscaler: new Autoscaler(scope, "autoscaler", { ...autoscaler, ...shared, kubernetesVersion, maxNodes }),
    }),
  };
}
