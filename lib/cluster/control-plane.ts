import type { Construct } from "constructs";
import { NestedControlPlane, type NestedOptions } from "../control-plane/nested/nested-control-plane";
import type { ControlPlaneSettings, IControlPlane } from "../control-plane/types";
import type { LocatedValues } from "../core/value-path";
import { VClusterControlPlane } from "../vcluster/engine/vcluster-control-plane";
import type { VClusterOptions } from "../vcluster/options";

/** The engine that runs a cluster's control plane. */
export class ControlPlane {
  /** Upstream Kubernetes and etcd, as pods. It needs no licence and no operator. */
  public static nested(options: NestedOptions = {}): ControlPlane {
    return new ControlPlane(
      "nested",
      "restricted",
      (scope, id, settings) => new NestedControlPlane(scope, id, settings, options),
    );
  }

  /** vCluster's chart with Private Nodes. It needs the licence of a vCluster Platform. */
  public static vcluster(options: VClusterOptions = {}): ControlPlane {
    const withValues = (file?: LocatedValues): ControlPlane =>
      new ControlPlane(
        "vcluster",
        "baseline",
        (scope, id, settings) => new VClusterControlPlane(scope, id, settings, options, file),
        withValues,
      );
    return withValues();
  }

  private constructor(
    /** Recorded with a cluster, so that a plan can tell that it changed. */
    public readonly name: string,
    /** The Pod Security level that the engine's pods pass. */
    public readonly podSecurity: "restricted" | "baseline",
    /** Declares the control plane. */
    public readonly bind: (scope: Construct, id: string, settings: ControlPlaneSettings) => IControlPlane,
    /** The same engine with the values of a `vcluster.yaml`. Only one that runs vCluster's chart has this. */
    public readonly withValues?: (file: LocatedValues) => ControlPlane,
  ) {}
}
