/** What a host must have. Without any one of them an apply would hang, or tenants would not be parted. */
import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { planCheck } from "../core/errors";
import { expr } from "../core/terraform";
import type { IHostCluster } from "./types";

export interface Prerequisite {
  /** The objects to look for. */
  readonly find: { apiVersion: string; kind: string; namespace?: string; name?: string };
  /** A Terraform condition on `self.objects`. @default - there is one */
  readonly holds?: string;
  /** What is missing, and the fix. */
  readonly problem: string;
}

/** Stops the plan unless the host has something. */
export function requireOnHost(host: IHostCluster, id: string, prerequisite: Prerequisite): DataKubernetesResources {
  const { name, ...find } = prerequisite.find;
  const { holds = expr`length(self.objects) > 0`, problem } = prerequisite;
  return new DataKubernetesResources(host, id, {
    provider: host.kubernetes,
    ...find,
    fieldSelector: name && `metadata.name=${name}`,
    lifecycle: { postcondition: [planCheck(host, holds, problem)] },
  });
}

export function loadBalancerController(apiVersion: string): Prerequisite {
  return {
    find: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      name: expr`format("targetgroupbindings.%s", dirname(${apiVersion}))`,
    },
    problem:
      "the host has no TargetGroupBinding resource, so nothing would register control planes with their load " +
      "balancers. Install the AWS Load Balancer Controller.",
  };
}

export function storageClass(name: string | undefined): Prerequisite {
  const find = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", name };
  if (name !== undefined) {
    return { find, problem: `storageClass "${name}" is not on the host. Create it, or name another.` };
  }
  const annotation = "storageclass.kubernetes.io/is-default-class";
  return {
    find,
    holds: expr`anytrue([for class in self.objects : try(class.metadata.annotations[${annotation}], "") == "true"])`,
    problem:
      "the host has no default StorageClass for control planes' volumes. Install the EBS CSI driver, " +
      `then name a class in storageClass or annotate one with ${annotation}=true.`,
  };
}

export function podIdentityAgent(builtIn: string): Prerequisite {
  return {
    find: { apiVersion: "apps/v1", kind: "DaemonSet", namespace: "kube-system", name: "eks-pod-identity-agent" },
    holds: expr`${builtIn} || length(self.objects) > 0`,
    problem:
      "the host has no Pod Identity agent, so pods would get no AWS credentials. " +
      "Install the EKS add-on eks-pod-identity-agent, or give staticCredentials.",
  };
}

export function vpcCniNetworkPolicy(): Prerequisite {
  return {
    find: { apiVersion: "v1", kind: "ConfigMap", namespace: "kube-system", name: "amazon-vpc-cni" },
    holds: expr`try(self.objects[0].data["enable-network-policy-controller"], "") == "true"`,
    problem:
      "the host ignores network policies, so control planes could reach each other. Set enableNetworkPolicy on " +
      'the vpc-cni add-on. If Calico or Cilium enforces them, set networkPolicy to "other".',
  };
}
