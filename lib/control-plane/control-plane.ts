import type { Construct } from "constructs";
import { NestedControlPlane, type NestedOptions } from "./nested/nested-control-plane";
import type { ControlPlaneSettings, IControlPlane } from "./types";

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

  private constructor(
    /** Recorded with a cluster, so that a plan can tell that it changed. */
    public readonly name: string,
    /** The Pod Security level that the engine's pods pass. */
    public readonly podSecurity: "restricted" | "baseline",
    /** Declares the control plane. */
    public readonly bind: (scope: Construct, id: string, settings: ControlPlaneSettings) => IControlPlane,
  ) {}
}
