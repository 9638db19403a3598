import type { Release } from "@cdktf/provider-helm/lib/release";
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { NetworkPolicyV1, type NetworkPolicyV1Spec } from "@cdktf/provider-kubernetes/lib/network-policy-v1";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { ServiceV1, type ServiceV1Spec } from "@cdktf/provider-kubernetes/lib/service-v1";
import { type ITerraformDependable, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import type { KubernetesObject } from "../contracts/objects";
import { CLUSTER_TAG } from "../contracts/tags";
import { refuse } from "../core/errors";
import { expr, textMap } from "../core/terraform";
import { chartOf, release } from "../host/release";
import type { IHostCluster } from "../host/types";
import type { INamespace, SecretOrConfigMap } from "../kubernetes/namespace";

export const DNS_PORTS = ["UDP", "TCP"].map((protocol) => ({ protocol, port: "53" }));

export interface HostNamespaceProps {
  readonly host: IHostCluster;
  /** The virtual cluster's name, which the namespace takes. */
  readonly name: string;
  /** The Pod Security level that the host enforces. @default "restricted" */
  readonly podSecurity?: "restricted" | "baseline";
}

/** The first arguments of any Kubernetes resource in a namespace. */
export interface Placement {
  readonly provider: IHostCluster["kubernetes"];
  readonly metadata: { readonly name: string; readonly namespace: string };
}

/** A virtual cluster's namespace on the host. Its pods reach only each other and DNS until a policy adds more. */
export class HostNamespace extends Construct implements INamespace {
  public readonly host: IHostCluster;
  public readonly name: string;
  public readonly resource: NamespaceV1;
  /** The policy that parts the namespace from the rest of the host. Pods start after it. */
  public readonly isolation: ITerraformDependable;
  /** The name as a reference, by which Terraform knows that the namespace comes first. */
  public readonly reference: string;

  constructor(scope: Construct, id: string, props: HostNamespaceProps) {
    super(scope, id);
    refuse(this, [
      TerraformStack.of(props.host) !== TerraformStack.of(this) &&
        `host is "${props.host.node.path}", in another stack, and providers cannot cross stacks. Declare the host in this one too.`,
    ]);
    this.host = props.host;
    this.name = props.name;
    this.resource = new NamespaceV1(this, "namespace", {
      provider: this.host.kubernetes,
      metadata: {
        name: this.name,
        labels: {
          [CLUSTER_TAG]: this.name,
          "pod-security.kubernetes.io/enforce": props.podSecurity ?? "restricted",
          // A new pod counts as ready only once the load balancer sends to it, so that a rollout leaves no gap.
          "elbv2.k8s.aws/pod-readiness-gate-inject": "enabled",
          "eks.amazonaws.com/pod-readiness-gate-inject": "enabled",
        },
      },
    });
    this.reference = this.resource.metadata.name;

    const neighbours = [{ podSelector: {} }];
    this.isolation = this.addNetworkPolicy(this, "isolation", {
      podSelector: {},
      policyTypes: ["Ingress", "Egress"],
      ingress: [{ from: neighbours }],
      // The host's resolver may be a pod, a node-local cache or, in EKS Auto Mode, the node itself.
      egress: [{ to: neighbours }, { ports: DNS_PORTS }],
    });
  }

  public place(name: string): Placement {
    return { provider: this.host.kubernetes, metadata: { name, namespace: this.reference } };
  }

  /** The name under which pods reach a Service of this namespace, whatever the host's cluster domain is. */
  public serviceHost(service: string): string {
    return `${service}.${this.name}.svc`;
  }

  public addSecret(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap {
    const resource = new SecretV1(scope, `${name}-secret`, { ...this.place(name), data: textMap(data) });
    return { kind: "Secret", name, resource, revision: expr`sha256(jsonencode(${resource.fqn}.data))` };
  }

  public addConfigMap(scope: Construct, name: string, data: Readonly<Record<string, string>>): SecretOrConfigMap {
    const resource = new ConfigMapV1(scope, `${name}-config`, { ...this.place(name), data: textMap(data) });
    return { kind: "ConfigMap", name, resource, revision: expr`sha256(jsonencode(${resource.fqn}.data))` };
  }

  public addService(scope: Construct, name: string, spec: ServiceV1Spec): ServiceV1 {
    return new ServiceV1(scope, `${name}-service`, { ...this.place(name), spec });
  }

  public addNetworkPolicy(scope: Construct, name: string, spec: NetworkPolicyV1Spec): NetworkPolicyV1 {
    return new NetworkPolicyV1(scope, `${name}-policy`, { ...this.place(name), spec });
  }

  public addObjects(scope: Construct, name: string, objects: readonly KubernetesObject[]): Release {
    return release(scope, `${name}-release`, {
      host: this.host,
      name,
      namespace: this.reference,
      ...chartOf(this, objects),
    });
  }
}
