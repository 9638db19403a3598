import type { Construct } from "constructs";
import { NestedControlPlane } from "../control-plane/nested/nested-control-plane";
import type { NestedOptions } from "../control-plane/nested/options";
import type { ControlPlaneSettings, IControlPlane } from "../control-plane/types";
import { checkArguments } from "../core/check-arguments";
import type { LocatedValues } from "../core/value-path";
import { asNodePools } from "../vcluster/auto-nodes/as-node-pools";
import { byPlatform } from "../vcluster/auto-nodes/by-platform";
import type { Provisioner } from "../vcluster/auto-nodes/provisioner";
import { VClusterControlPlane } from "../vcluster/engine/vcluster-control-plane";
import type { VClusterOptions } from "../vcluster/options";
import type { EngineReader } from "../vcluster/yaml/vcluster-yaml";
import { readWithoutChart } from "../vcluster/yaml/without-chart";

/** All that differs between the engines. */
export interface Engine {
  /** Recorded with a cluster, so that a plan can tell that it changed. */
  readonly name: string;
  /** The Pod Security level that its pods pass. */
  readonly podSecurity: "restricted" | "baseline";
  readonly readRest: EngineReader;
  /** `file` has the values that `readRest` left. */
  create(
    scope: Construct,
    id: string,
    settings: ControlPlaneSettings,
    file?: LocatedValues,
  ): { controlPlane: IControlPlane; provisioner: Provisioner };
}

/** The engine that runs a cluster's control plane. */
export class ControlPlane {
  /** Upstream Kubernetes and etcd, as pods. It needs no licence and no operator. */
  public static nested(options: NestedOptions = {}): ControlPlane {
    checkArguments(undefined, "ControlPlane.nested", options);
    return new ControlPlane({
      name: "nested",
      podSecurity: "restricted",
      readRest: readWithoutChart,
      create: (scope, id, settings) => ({
        controlPlane: new NestedControlPlane(scope, id, settings, options),
        provisioner: asNodePools,
      }),
    });
  }

  /** vCluster's chart with Private Nodes. It needs the licence of a vCluster Platform. */
  public static vcluster(options: VClusterOptions = {}): ControlPlane {
    checkArguments(undefined, "ControlPlane.vcluster", options);
    return new ControlPlane({
      name: "vcluster",
      podSecurity: "baseline",
      readRest: () => undefined,
      create(scope, id, settings, file) {
        const controlPlane = new VClusterControlPlane(scope, id, settings, options, file);
        return { controlPlane, provisioner: byPlatform(controlPlane) };
      },
    });
  }

  /** @internal */
  public readonly engine: Engine;

  private constructor(engine: Engine) {
    this.engine = engine;
  }
}
