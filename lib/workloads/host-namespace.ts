import type { Release } from "@cdktf/provider-helm/lib/release";
import { type ITerraformDependable, type TerraformResource, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import type { INetworkPolicySpec } from "kubernetes-models/networking.k8s.io/v1";
import type { IServiceSpec } from "kubernetes-models/v1";
import type { KubernetesObject } from "../contracts/objects";
import { CLUSTER_TAG } from "../contracts/tags";
import { checkArguments } from "../core/check-arguments";
import { refuse } from "../core/errors";
import { expr, text, textMap } from "../core/terraform";
import type { HostCluster } from "../host/host-cluster";
import { chartOf, release } from "../host/release";
import type { SecretOrConfigMap } from "../kubernetes/namespace";
import { DNS_PORTS } from "../kubernetes/network-policy";
import type { BuiltInObject } from "../kubernetes/objects";
import { KubernetesResource, type ResourceOptions } from "../kubernetes/resource";
import { DEFAULT_MEMORY_GIB, PRIORITY, type Placement, type Tenancy } from "./tenancy";

/** A virtual cluster's namespace on the host. Its pods reach only each other and DNS until a policy adds more. */
export class HostNamespace extends Construct {
  /** The cluster that it is on. */
  public readonly host: HostCluster;
  /** Its name, which is the virtual cluster's. */
  public readonly name: string;
  /** The resource, for what the props lack. */
  public readonly resource: TerraformResource;
  /**
   * The policy that parts the namespace from the rest of the host. Pods start after it.
   * @internal
   */
  public readonly isolation: ITerraformDependable;
  /** The name as a reference, by which Terraform knows that the namespace comes first. */
  public readonly reference: string;
  /** @internal */
  public readonly tenancy: Tenancy;
  /**
   * How many pods each workload that keeps running has, by its name. It grows until synth.
   * @internal
   */
  public readonly replicas: Record<string, number> = {};

  constructor(
    scope: Construct,
    id: string,
    props: {
      /** The cluster to make it on. */
      readonly host: HostCluster;
      /** The virtual cluster's name, which the namespace takes. */
      readonly name: string;
      /** The Pod Security level that the host enforces. @default "restricted" */
      readonly podSecurity?: "restricted" | "baseline";
      /** The memory limit of its largest program. The others get a part of it. @default 4 */
      readonly memoryGiB?: number;
      /** Where its pods run. @default - on any node, with a priority of their own */
      readonly placement?: Placement;
    },
  ) {
    super(scope, id);
    checkArguments(this, "HostNamespace", props);
    refuse(this, [
      TerraformStack.of(props.host) !== TerraformStack.of(this) &&
        `host is "${props.host.node.path}", in another stack, and providers cannot cross stacks. Declare the host in this one too.`,
    ]);
    this.host = props.host;
    this.name = props.name;
    const labels = {
      [CLUSTER_TAG]: this.name,
      "pod-security.kubernetes.io/enforce": props.podSecurity ?? "restricted",
      // A new pod counts as ready only once the load balancer sends to it, so that a rollout leaves no gap.
      "elbv2.k8s.aws/pod-readiness-gate-inject": "enabled",
      "eks.amazonaws.com/pod-readiness-gate-inject": "enabled",
    };
    const resource = new KubernetesResource(
      this,
      "namespace",
      { apiVersion: "v1", kind: "Namespace", metadata: { name: this.name, labels } },
      { provider: this.host.kubernetes },
    );
    this.resource = resource;
    this.reference = resource.nameReference;
    this.tenancy = { memoryGiB: props.memoryGiB ?? DEFAULT_MEMORY_GIB, scheduling: this.scheduling(props.placement) };

    const neighbours = [{ podSelector: {} }];
    this.isolation = this.addNetworkPolicy(this, "isolation", {
      podSelector: {},
      policyTypes: ["Ingress", "Egress"],
      ingress: [{ from: neighbours }],
      // The host's resolver may be a pod, a node-local cache or, in EKS Auto Mode, the node itself.
      egress: [{ to: neighbours }, { ports: [...DNS_PORTS] }],
    });
  }

  /**
   * Declares an object in the namespace.
   * @internal
   */
  public add(scope: Construct, id: string, object: BuiltInObject, options?: ResourceOptions): KubernetesResource {
    const placed = { ...object, metadata: { ...object.metadata, namespace: this.reference } };
    return new KubernetesResource(scope, id, placed, { ...options, provider: this.host.kubernetes });
  }

  /**
   * The name under which pods reach a Service of this namespace, whatever the host's cluster domain is.
   * @internal
   */
  public serviceHost(service: string): string {
    return `${service}.${this.name}.svc`;
  }

  /** @internal */
  public addSecret(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap {
    const resource = this.add(scope, `${name}-secret`, {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name },
      stringData: textMap(data),
    });
    return { kind: "Secret", name, resource, revision: revisionOf(resource) };
  }

  /** @internal */
  public addConfigMap(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap {
    const resource = this.add(scope, `${name}-config`, {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name },
      data: textMap(data),
    });
    return { kind: "ConfigMap", name, resource, revision: revisionOf(resource) };
  }

  /** @internal */
  public addService(scope: Construct, name: string, spec: IServiceSpec): KubernetesResource {
    return this.add(scope, `${name}-service`, { apiVersion: "v1", kind: "Service", metadata: { name }, spec });
  }

  /** @internal */
  public addNetworkPolicy(scope: Construct, name: string, spec: INetworkPolicySpec): KubernetesResource {
    return this.add(scope, `${name}-policy`, {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name },
      spec,
    });
  }

  /** @internal */
  public addObjects(scope: Construct, name: string, objects: readonly KubernetesObject[]): Release {
    return release(scope, `${name}-release`, {
      host: this.host,
      name,
      namespace: this.reference,
      ...chartOf(this, objects),
    });
  }

  private scheduling({ nodeSelector = {}, tolerations, priorityClassName }: Placement = {}): Tenancy["scheduling"] {
    return {
      nodeSelector: { "kubernetes.io/os": "linux", ...textMap(nodeSelector) },
      tolerations: tolerations?.map(({ key, value, effect }) => ({
        key: text(key),
        operator: value === undefined ? "Exists" : "Equal",
        value: value && text(value),
        effect,
      })),
      priorityClassName: priorityClassName === undefined ? this.ownPriorityClass() : text(priorityClassName),
    };
  }

  /** All clusters have the same value, so none displaces another. A host that runs short evicts other pods first. */
  private ownPriorityClass(): string {
    return new KubernetesResource(
      this,
      "priority",
      {
        apiVersion: "scheduling.k8s.io/v1",
        kind: "PriorityClass",
        metadata: { name: this.name },
        value: PRIORITY,
        preemptionPolicy: "Never",
      },
      { provider: this.host.kubernetes },
    ).nameReference;
  }
}

function revisionOf({ fqn }: TerraformResource): string {
  return expr`sha256(jsonencode(${fqn}.data))`;
}
