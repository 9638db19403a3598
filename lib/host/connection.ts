import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { HelmProvider, type HelmProviderKubernetes } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { KUBERNETES_PROVIDER_VERSIONS } from "../contracts/versions";
import { NAME_LIMITS, uniqueName } from "../core/names";
import { expr, text } from "../core/terraform";
import type { IEksCluster } from "../identity/pod-identity-role";
import { type ExecSignIn, eksSignIn } from "./eks-sign-in";

/** Where a host's API is, and how to sign in to it. */
export interface HostConnection extends Pick<
  HelmProviderKubernetes,
  "host" | "clusterCaCertificate" | "configPath" | "configContext"
> {
  readonly exec?: ExecSignIn;
}

/** Looks up an EKS cluster that exists before this stack is planned. */
export function connectToEks(
  scope: Construct,
  { clusterName, region, roleArn }: { clusterName: string; region: string; roleArn?: string },
): { eks: DataAwsEksCluster; cluster: IEksCluster; connection: HostConnection } {
  const eks = new DataAwsEksCluster(scope, "cluster", { region, name: text(clusterName) });
  const cluster = { clusterName: eks.name, clusterArn: eks.arn, region };
  const connection = {
    host: eks.endpoint,
    clusterCaCertificate: expr`base64decode(${eks.fqn}.certificate_authority[0].data)`,
    exec: eksSignIn(scope, cluster, roleArn),
  };
  return { eks, cluster, connection };
}

/** Providers for one host, under an alias, so that they leave the stack's own alone. */
export function hostProviders(
  scope: Construct,
  { exec, ...address }: HostConnection,
): { kubernetes: KubernetesProvider; helm: HelmProvider } {
  TerraformStack.of(scope).addOverride("terraform.required_providers.kubernetes.version", KUBERNETES_PROVIDER_VERSIONS);
  const alias = uniqueName(scope, NAME_LIMITS.kubernetes);
  return {
    kubernetes: new KubernetesProvider(scope, "kubernetes", {
      alias,
      ...address,
      exec: exec && [exec],
      // These cover only the keys that the code does not set, which are other controllers'.
      ignoreAnnotations: [".*"],
      ignoreLabels: [".*"],
    }),
    helm: new HelmProvider(scope, "helm", { alias, kubernetes: { ...address, exec } }),
  };
}
