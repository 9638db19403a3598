import { Lazy } from "cdktf";
import type { Construct } from "constructs";
import { providerIdentity } from "../core/stack";
import type { IEksCluster } from "../identity/pod-identity-role";

export interface ExecSignIn {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: string[];
}

/**
 * Signs in with the AWS CLI whenever a token is needed. A token lasts 15 minutes, so one read at plan would be dead
 * before a saved plan is applied. It signs in as the stack's AWS provider does: with its profile and its role.
 */
export function eksSignIn(scope: Construct, cluster: IEksCluster, roleArn?: string): ExecSignIn {
  return {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: "aws",
    // At synth, since the provider may be declared after the host.
    args: Lazy.listValue({ produce: () => ["eks", "get-token", ...tokenFlags(scope, cluster, roleArn)] }),
  };
}

function tokenFlags(scope: Construct, cluster: IEksCluster, roleArn?: string): string[] {
  const provider = providerIdentity(scope, roleArn);
  const options = {
    "--cluster-name": cluster.clusterName,
    "--region": cluster.region,
    "--output": "json",
    "--profile": provider.profile,
    "--role-arn": provider.roleArn,
  };
  return Object.entries(options).flatMap(([flag, value]) => (value ? [flag, value] : []));
}
