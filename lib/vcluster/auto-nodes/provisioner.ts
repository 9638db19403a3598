/** What turns Auto Nodes pools into nodes. Each engine has one. */
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { ImageOptions } from "../../core/images";
import type { Problem } from "../../core/value-path";
import type { EndpointRoute } from "../../endpoint/types";
import type { HostCluster } from "../../host/host-cluster";
import type { ClusterNodes } from "../../nodes/cluster-nodes";
import type { NodeOptions } from "../../nodes/node-options";
import type { NodeTemplateOptions } from "../../nodes/node-template";
import type { NodeProvider } from "./node-provider";
import type { AnyPoolOptions } from "./pool-options";

/** A pool whose options are checked, and whose instance types are chosen. */
export interface AutoPool {
  readonly kind: "static" | "dynamic";
  readonly name: string;
  readonly options: AnyPoolOptions;
  readonly instanceTypes: readonly string[];
  /** What vCluster would have told every node. */
  readonly nodeOptions?: NodeOptions;
  /** Refuses problems of its options, at the place where they were written. */
  check(problems: readonly Problem[]): void;
}

export interface ProvisionerProps {
  readonly host: HostCluster;
  readonly nodes: ClusterNodes;
  readonly route: EndpointRoute;
  readonly template: NodeTemplateOptions;
  readonly provider?: NodeProvider;
  readonly images: ImageOptions;
  /** Told of the resource with whose removal the Platform ends the cluster's nodes. */
  readonly onLaunching: (registration: ITerraformDependable) => void;
}

export type Provisioner = (scope: Construct, props: ProvisionerProps) => (pool: AutoPool) => void;
