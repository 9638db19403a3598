import type { Construct } from "constructs";
import { discoveryTags } from "../contracts/tags";
import type { KubernetesVersion } from "../contracts/versions";
import { minorNumber } from "../core/version-checks";
import { rule } from "../kubernetes/rbac";
import { flags } from "../workloads/flags";
import type { Container } from "../workloads/pod-template";
import type { Deployment } from "../workloads/replicated";
import { Controller, type ControllerProps, EVENTS, READ } from "./controller";

export interface AutoscalerProps extends ControllerProps {
  readonly kubernetesVersion: KubernetesVersion;
  readonly maxNodes?: number;
  readonly maxCpu?: number;
  readonly maxMemoryGiB?: number;
  readonly flags: Readonly<Record<string, string>>;
}

/** The upstream cluster-autoscaler, which finds the cluster's groups by their tags. */
export class Autoscaler extends Controller {
  public readonly deployment: Deployment;

  constructor(scope: Construct, id: string, props: AutoscalerProps) {
    super(scope, id, "autoscaler", props);
    const { maxCpu, maxMemoryGiB } = props;
    this.permit(
      [
        rule("", ["nodes"], [...READ, "update"]),
        rule("", ["pods/eviction"], ["create"]),
        EVENTS,
        // It runs the scheduler's plugins to see where a pod would fit, and so reads all that they read.
        rule("", ["namespaces", "pods", "services", "replicationcontrollers"], READ),
        rule("", ["persistentvolumes", "persistentvolumeclaims"], READ),
        rule("apps", ["daemonsets", "replicasets", "statefulsets"], READ),
        rule("batch", ["jobs"], READ),
        rule("policy", ["poddisruptionbudgets"], READ),
        rule("resource.k8s.io", ["deviceclasses", "resourceclaims", "resourceslices"], READ),
        rule("storage.k8s.io", ["csidrivers", "csinodes", "csistoragecapacities"], READ),
        rule("storage.k8s.io", ["storageclasses", "volumeattachments"], READ),
      ],
      ["cluster-autoscaler"],
      [
        rule("", ["configmaps"], ["create", "list", "watch"]),
        rule("", ["configmaps"], ["get", "update", "delete"], ["cluster-autoscaler-status"]),
      ],
    );

    const tags = Object.entries(discoveryTags(props.namespace.name)).map((tag) => tag.join("="));
    const container: Container = {
      name: this.name,
      image: props.images.autoscaler,
      command: [
        "/cluster-autoscaler",
        ...flags({
          kubeconfig: this.kubeconfig,
          "cloud-provider": "aws",
          "node-group-auto-discovery": `asg:tag=${tags.join(",")}`,
          expander: "least-waste",
          // A node beyond the pods' range would be billed, and never be Ready.
          "max-nodes-total": props.maxNodes,
          "cores-total": maxCpu === undefined ? undefined : `0:${maxCpu}`,
          "memory-total": maxMemoryGiB === undefined ? undefined : `0:${maxMemoryGiB}`,
          ...props.flags,
        }),
      ],
      // Before 1.35 its SDK is the first for Go, which takes a profile's credentials from Pod Identity only if this is
      // set. That one never uses the value. Newer SDKs would.
      env:
        this.remoteRoleArn === undefined || minorNumber(props.kubernetesVersion) >= 35
          ? undefined
          : { AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: "/unused" },
      requests: { cpu: "10m", memory: "96Mi" },
      memoryShare: 1 / 2,
      liveness: { port: 8085, path: "/health-check" },
    };
    this.deployment = this.deploy({ containers: [this.inNodesAccount(this.withKubeconfig(container))] });
  }
}
